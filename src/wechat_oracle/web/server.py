"""The viewer's server, on a thread of its own so that the demo can go on chatting beside it."""

import secrets
import threading
from typing import Self

import uvicorn

from wechat_oracle.archive.archive import Archive
from wechat_oracle.network import LOOPBACK, listen
from wechat_oracle.service.settings import Settings
from wechat_oracle.web.app import build_app
from wechat_oracle.web.guard import Guard


class Viewer:
    def __init__(self, settings: Settings, archive: Archive, port: int = 0) -> None:
        self._socket = listen(port)
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self.link = f"http://{LOOPBACK}:{port}/?token={token}"
        config = uvicorn.Config(
            Guard(build_app(settings, archive), token, port),
            ws="none",
            log_config=None,
            access_log=False,  # it would hold the token
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],), name="viewer", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.5)  # on Windows, Ctrl+C cannot interrupt an endless wait
