"""Starting the servers as clients do: from a printed entry over stdio, or over HTTP with the token."""

import json
import os
import re
import socket
import tomllib
from pathlib import Path
from typing import get_args

import httpx2
import pytest
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from asking import OTHER_GROUP, group_fixture  # noqa: F401
from harness import GROUP, GROUP_NAME, eventually
from mcp_client import clients_fixture  # noqa: F401
from wechat_oracle.cli.mcp import ClientName
from wechat_oracle.mcp.access import owners_token


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("WECHAT_MCP_TOKEN", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


def listening(process):
    return eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+/\w+", process.err), lambda: process.err)[0]


def test_a_printed_entry_works_from_another_folder_and_holds_no_key(group, cli, clients, configure, tmp_path_factory):
    group.say("王医生看牙不错")
    group.say("别的群", group=OTHER_GROUP)
    Path("data").rename("我的 数据")
    Path(".env").write_text("WO_DATA_DIR=我的 数据\nWO_VISION_API_KEY=sk-in-file", encoding="utf-8")
    configure(llm_api_key="sk-in-environment", timezone="UTC")

    printed = cli("mcp", "config", "claude-desktop", "--group", GROUP_NAME)
    assert "sk-in" not in printed.out
    assert "claude_desktop_config.json" in printed.err
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    session = clients.spawn(**json.loads(printed.out)["mcpServers"]["wechat-oracle"], cwd=elsewhere, mode="legacy")

    assert "02:02 林岚: 王医生看牙不错" in session.text("search_group_messages", group_id=GROUP, query="看牙")
    session.refusal("search_group_messages", group_id=OTHER_GROUP)
    assert len(Path("我的 数据/mcp.log").read_text(encoding="utf-8").splitlines()) == 2
    assert list(elsewhere.iterdir()) == []


def test_every_client_gets_the_same_command_in_its_own_format(cli, monkeypatch, home):
    (folder := home / "群's 🙂 folder").mkdir()
    monkeypatch.chdir(folder)
    printed = {name: cli("mcp", "config", name, "--write", "--desktop") for name in get_args(ClientName)}
    entry = json.loads(printed["cursor"].out)["mcpServers"]["wechat-oracle"]

    assert entry["args"][-4:] == ["--folder", str(folder), "--write", "--desktop"]
    assert tomllib.loads(printed["codex"].out) == {"mcp_servers": {"wechat-oracle": entry}}
    assert json.loads(printed["vscode"].out) == {"servers": {"wechat-oracle": {"type": "stdio", **entry}}}
    # Under the bot's server name, its agent would hand every group's history to any group.
    assert json.loads(printed["openclaw"].out) == {"mcp": {"servers": {"wechat-archive": entry}}}
    assert all(result.code == 0 and "no archive" in result.err for result in printed.values())
    assert cli("mcp", "config", "notepad").code == 2


def test_with_no_archive_the_server_names_the_path_and_makes_nothing(cli, home):
    result = cli("mcp", "serve")

    assert (result.code, result.out) == (1, "")
    assert str(home / "data" / "wechat-oracle.db") in result.err
    assert not Path("data").exists()


def test_a_wrong_group_port_or_token_stops_the_server_with_the_cause(group, cli, monkeypatch):
    def failure(*options):
        result = cli("mcp", "serve", "--transport", "sse", *options)
        assert (result.code, result.out) == (1, "")
        return result.err

    assert "No group is called '牌友群'" in failure("--group", "牌友群")
    assert "No group is called ''" in failure("--group", "")  # as from a variable that is not set
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in failure("--port", taken.getsockname()[1])
    monkeypatch.setenv("WECHAT_MCP_TOKEN", "口令")
    assert "WECHAT_MCP_TOKEN" in failure("--port", 0)


def test_a_token_is_made_once_and_kept_private(home):
    first = owners_token(None)

    assert len(first.secret) >= 32
    assert owners_token(None) == first
    assert Path(first.source).parent == home / "state"
    assert os.name == "nt" or Path(first.source).stat().st_mode & 0o077 == 0
    Path(first.source).write_text("\n", encoding="utf-8")
    assert owners_token(None).secret not in ("", first.secret)


@pytest.mark.parametrize("transport", ["streamable-http", "sse"])
def test_http_needs_the_token_and_a_local_host(group, start, clients, monkeypatch, transport):
    if transport == "sse":
        monkeypatch.setenv("WECHAT_MCP_TOKEN", "chosen-by-the-owner")
    process = start("mcp", "serve", "--transport", transport, "--port", 0)
    url, token = listening(process), owners_token(None)
    bearer = {"Authorization": f"Bearer {token.secret}"}

    with httpx2.Client(trust_env=False, timeout=30, headers={"Connection": "close"}) as http:
        for headers in (
            {},
            {"Authorization": "Bearer"},
            {"Authorization": b"Bearer \xff"},
            {"Authorization": token.secret},
        ):
            assert http.get(url, headers=headers).status_code == 401
        assert http.post(httpx2.URL(url).join("/messages/"), json={}).status_code == 401
        assert http.get(url, headers=bearer | {"Host": "example.invalid"}).status_code == 421
        assert http.get(url, headers=bearer | {"Origin": "http://example.invalid"}).status_code == 403
    if transport == "sse":
        session = clients.connect(sse_client(url, headers=bearer))
    else:
        http = clients.enter(httpx2.AsyncClient(headers=bearer, trust_env=False, timeout=30))
        session = clients.connect(streamable_http_client(url, http_client=http))

    assert "大家好" in session.text("search_group_messages", group_id=GROUP)
    assert token.source in process.err
    assert token.secret not in process.err + process.out + Path("data/mcp.log").read_text(encoding="utf-8")
