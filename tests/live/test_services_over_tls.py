"""Redis and the bucket, reached over TLS."""

import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.installation import Installation
from tests.support.programs import free_ports
from tests.support.services import Redis
from tests.support.tls_proxy import certificate


def test_redis_must_show_a_trusted_certificate_for_its_name(tmp_path):
    pem, [port], redis = certificate(tmp_path), free_ports(), Redis()
    redis.command += ["--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"]

    def refusal(url):
        return Installation(tmp_path, REDIS_URL=url).attempt("prepare").stderr

    with redis:
        assert "certificate verify failed" in refusal(f"rediss://localhost:{port}/0")
        assert "certificate verify failed" in refusal(f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={pem}")
        assert refusal(f"rediss://localhost:{port}/0?ssl_ca_certs={pem}") == ""


def test_a_store_that_knows_none_of_amazons_newer_checksums_gets_plain_bytes(tmp_path):
    """Such a store keeps the chunk headers and the trailer as part of the file, or refuses it."""
    pem, kept, headers = certificate(tmp_path), {}, set()

    class PlainStore(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def reply(self):
            headers.update(name.lower() for name in self.headers)
            is_refused = self.command == "PUT" and "Content-Length" not in self.headers
            if self.command == "PUT" and not is_refused:
                kept[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
            body = kept[self.path] if self.command == "GET" else b""
            self.close_connection = is_refused
            self.send_response(411 if is_refused else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_HEAD = do_PUT = do_DELETE = reply

    with ThreadingHTTPServer(("127.0.0.1", 0), PlainStore) as server:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        place = {"BUCKET": "b", "ENDPOINT": f"https://localhost:{server.server_port}"}
        settings = {
            f"EARMARK_S3_{name}": value for name, value in (place | {"ACCESS_KEY": "a", "SECRET_KEY": "s"}).items()
        }
        done = Installation(tmp_path, AWS_CA_BUNDLE=str(pem), **settings).attempt("prepare")
        server.shutdown()
    assert (done.stderr, list(kept.values())) == ("", [b"Earmark can write here."])
    assert not [name for name in headers if "checksum" in name or "trailer" in name]
