"""Send the site's forms to a running Installation."""


def post_form(earmark, path, token, **fields):
    """A field is text, or a file's name and bytes."""
    csrf, body = "c" * 32, b""
    for name, value in {"csrfmiddlewaretoken": csrf, **fields}.items():
        file_name, data = (f'; filename="{value[0]}"', value[1]) if isinstance(value, tuple) else ("", value.encode())
        body += f'--PART\r\nContent-Disposition: form-data; name="{name}"{file_name}\r\n\r\n'.encode() + data + b"\r\n"
    headers = {"Content-Type": "multipart/form-data; boundary=PART", "Cookie": f"earmark_csrf={csrf}"}
    return earmark.request(path, token, body + b"--PART--\r\n", headers)
