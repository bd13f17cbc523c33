"""The stand-in OpenClaw, set up as `openclaw config` says."""

import json

import pytest

from standins.openclaw import OpenClaw
from wechat_oracle.mcp.openclaw import turn_server
from wechat_oracle.service.settings import load_settings


@pytest.fixture(name="claw")
def claw_fixture(cli, configure):
    with OpenClaw("openclaw", lambda: turn_server(load_settings())) as claw:
        configure(agent_backend="openclaw", openclaw_command=claw.command)
        configure(openclaw_gateway_url=claw.url, openclaw_token=claw.token)
        claw.patch(json.loads(cli("openclaw", "config").out))
        yield claw
