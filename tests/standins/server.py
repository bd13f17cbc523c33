"""The HTTP plumbing that the stand-ins share."""

import json
import os
import socket
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer


class Exchange(BaseHTTPRequestHandler):
    """One request, and the ways to answer it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.answer(self)

    def do_POST(self):
        self.do_GET()

    def send(self, status, data, content_type):
        self._begin(status, {"Content-Type": content_type, "Content-Length": len(data)})
        self.wfile.write(data)

    def send_json(self, status, value):
        self.send(status, json.dumps(value, ensure_ascii=False).encode(), "application/json; charset=utf-8")

    def stream(self, chunks, content_type):
        self._begin(200, {"Content-Type": content_type, "Transfer-Encoding": "chunked", "Connection": "close"})
        for data in map(str.encode, chunks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


class Listener(ThreadingTCPServer):
    """Not an HTTPServer, whose reverse lookup of its own address can take seconds."""

    daemon_threads = True
    request_queue_size = 64
    allow_reuse_address = os.name != "nt"  # Windows rebinds without it, and would share a busy port with it

    def __init__(self, port, answer, crashes):
        super().__init__(("127.0.0.1", port), Exchange)
        self.answer, self.crashes, self.connections = answer, crashes, set()

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request):
        self.connections.discard(request)
        super().close_request(request)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client may hang up whenever it likes
            self.crashes.append(sys.exception())


class Server:
    """Listens for the length of a `with` block. A subclass supplies `answer(exchange)`."""

    def __init__(self):
        self.port = 0
        self.stopped = threading.Event()
        self.stopped.set()
        self._crashes = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        if self._crashes:  # or an assertion that failed on a server thread would pass for a network fault
            raise self._crashes[0]

    def start(self):
        self._listener = Listener(self.port, self.answer, self._crashes)
        self.port = self._listener.server_address[1]
        self.stopped = threading.Event()  # a new one, so that handlers from before a restart still see theirs set
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        if self.stopped.is_set():
            return
        self._listener.shutdown()
        self._listener.server_close()
        for connection in self._listener.connections.copy():
            hang_up(connection)
        self.stopped.set()


def hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
