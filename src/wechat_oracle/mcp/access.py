"""The bearer token that every HTTP request needs."""

import os
import re
import secrets
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from wechat_oracle.desktop.folder import state_folder
from wechat_oracle.errors import UserError

VARIABLE = "WECHAT_MCP_TOKEN"


class Token(NamedTuple):
    secret: str
    source: str  # where the owner finds it


def owners_token(state_dir: Path | None) -> Token:
    """The one in the environment, or else the one in the per-user folder, which is made on first use."""
    token = Token(os.environ.get(VARIABLE, "").strip(), VARIABLE)
    if not token.secret:
        file = state_folder(state_dir) / "mcp-token"
        with FileLock(file.with_suffix(".lock")):
            file.touch(mode=0o600)
            if not (secret := file.read_text(encoding="utf-8-sig", errors="replace").strip()):
                file.write_text(secret := secrets.token_urlsafe(), encoding="utf-8")
        token = Token(secret, str(file))
    if not re.fullmatch("[!-~]+", token.secret):
        raise UserError(f"The token in {token.source} cannot go in a header. Use ASCII, with no spaces.")
    return token


def guarded(app: ASGIApp, token: Token) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        admitted = scope["type"] == "lifespan" or _carries(Headers(scope=scope), token)
        await (app if admitted else _refusal())(scope, receive, send)

    return guard


def _carries(headers: Headers, token: Token) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), token.secret.encode())


def _refusal() -> ASGIApp:
    advice = (
        f"Send 'Authorization: Bearer TOKEN'. The token is {VARIABLE}, or in the file named when the server starts."
    )
    return JSONResponse({"error": "invalid_token", "error_description": advice}, 401, {"WWW-Authenticate": "Bearer"})
