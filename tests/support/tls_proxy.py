"""A proxy on loopback that ends TLS, and adds the forwarding headers as nginx and Caddy are set up to."""

import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.programs import program


def certificate(folder):
    """One file, with the key."""
    path = folder / "proxy.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", path]
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([program("openssl"), "req", "-x509", *key, *names, "-out", path], check=True, capture_output=True)
    return path


@contextmanager
def proxy(port, upstream, pem=None, breaks=lambda path: False):
    """Plain HTTP without a certificate. Yields the paths and headers of the requests that it passes on.

    Where `breaks(path)` is true, the connection fails half way through the file, and the rest cannot be fetched.
    """
    passed = []

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            passed.append((self.path, self.headers))
            is_broken = breaks(self.path)
            if is_broken and self.headers.get("Range", "bytes=0-") != "bytes=0-":
                return
            hops = [*self.headers.get_all("X-Forwarded-For", []), self.client_address[0]]
            headers = {name.title(): value for name, value in self.headers.items()}
            headers |= {"X-Forwarded-For": ", ".join(hops), "X-Forwarded-Proto": "https" if pem else "http"}
            body = self.rfile.read(int(headers.get("Content-Length", 0)))
            with closing(HTTPConnection(upstream.removeprefix("http://"), timeout=120)) as connection:
                connection.request(self.command, self.path, body, headers)
                reply = connection.getresponse()
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                content = reply.read()
                self.wfile.write(content[: len(content) // 2] if is_broken else content)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", port), Forward) as server:
        if pem:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem)
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield passed
        finally:
            server.shutdown()
