"""Setting OpenClaw up, and refusing an agent that could do more than use our tools."""

import json

import pytest

from asking import group_fixture  # noqa: F401
from openclaw_rig import claw_fixture  # noqa: F401
from standins.openclaw import patched
from wechat_oracle.agent.openclaw.policy import dangers, entry


def agent(**entry):
    return {"agents": {"entries": {"wechat-bot": entry}}}


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({"agents": None}, "not in OpenClaw's configuration"),
        (agent(tools=None), "shell"),
        (agent(tools={"allow": []}), "shell"),
        (agent(tools={"allow": ["wechat-oracle__*", "read"]}), "shell"),
        (agent(tools={"allow": ["wechat-*"]}), "shell"),
        (agent(tools={"allow": None, "deny": ["exec"], "profile": "minimal"}), "shell"),
        (agent(tools={"toolsBySender": {"*": {"alsoAllow": ["exec"]}}}), "shell"),
        (agent(runtime={"type": "acp"}), "outside program"),
        (agent(model="claude-cli/opus", tools={"exec": None}), "Claude's own shell"),
        (agent(tools={"codeMode": None}) | {"tools": {"codeMode": {"enabled": "auto"}}}, "codeMode"),
        (agent(models={"a/b": {"codeMode": True}}), "codeMode"),
        ({"tools": {"toolSearch": True}}, "toolSearch"),
        ({"mcp": {"servers": {"wechat-oracle": {"args": ["mcp", "serve"]}}}}, "not bound to one group"),
    ],
)
def test_each_way_out_of_our_tools_is_found(patch, cause):
    printed = patched({}, entry("wechat-bot", {"args": ["openclaw", "mcp-serve"]}))
    assert list(dangers(printed, "wechat-bot")) == []
    [danger] = dangers(patched(printed, patch), "wechat-bot")
    assert cause in danger


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (agent(tools=None), "shell, so it is not used. Run `wechat-oracle openclaw config`"),
        ({"gateway": {"port": 1}}, "another gateway"),
        ({"gateway": {"mode": "remote"}}, "another gateway"),
    ],
)
def test_an_agent_that_is_not_restricted_gets_no_text(group, claw, patch, cause):
    claw.patch(patch)
    result = group.ask()
    assert (result.code, claw.runs) == (1, [])
    assert cause in result.err


@pytest.mark.parametrize("tools", [{"allow": ["wechat-oracle__*"]}, {"deny": ["*"]}])
def test_a_policy_written_by_hand_is_accepted(group, claw, tools):
    claw.patch(agent(tools=None) | {"tools": None, "mcp": None})
    claw.patch(agent(tools=tools))
    claw.script("八点半")
    assert group.ask().out == "八点半\n"


def test_openclaw_is_asked_again_only_after_its_configuration_is_edited(group, claw):
    group.ask()
    asked = claw.times_asked
    group.ask()
    assert (claw.times_asked, len(claw.runs)) == (asked, 2)
    claw.patch(agent(tools=None))
    assert "shell" in group.ask().err
    assert len(claw.runs) == 2


def test_a_policy_that_cannot_be_read_counts_as_unrestricted(group, claw, configure):
    claw.file.write_text("{")
    assert "openclaw config validate" in group.ask().err
    configure(openclaw_command="openclaw-is-not-installed")
    assert "WO_OPENCLAW_COMMAND" in group.ask().err
    assert "openclaw" not in group.tell_bot("@小助手 在吗").lower()
    assert claw.runs == []


def test_the_printed_entry_restricts_an_agent_that_had_tools_and_holds_no_secret(claw, cli):
    claw.patch(agent(tools={"allow": None, "profile": "coding", "alsoAllow": ["browser"]}))
    printed = cli("openclaw", "config").out
    claw.patch(json.loads(printed))
    claw.script("pong")
    assert "has only our tools" in cli("openclaw", "ping").out
    assert claw.token not in printed


def test_the_main_agents_alias_is_not_an_agent_id(cli, configure):
    configure(openclaw_agent_id="Default")
    assert "WO_OPENCLAW_AGENT_ID" in cli("openclaw", "config").err


@pytest.mark.parametrize(
    ("patch", "settings", "fix"),
    [
        ({}, {"openclaw_token": ""}, "WO_OPENCLAW_TOKEN"),
        ({}, {"openclaw_token": "wrong"}, "WO_OPENCLAW_TOKEN"),
        ({}, {"openclaw_agent_id": "nobody"}, "no agent 'nobody'"),
        ({"gateway": None}, {}, "endpoint may be off"),
        ({"mcp": None}, {}, "cannot search"),
        (agent(tools=None), {}, "openclaw config"),
    ],
)
def test_ping_names_what_is_wrong(claw, cli, configure, patch, settings, fix):
    claw.patch(patch)
    configure(**settings)
    result = cli("openclaw", "ping")
    assert (result.code, claw.runs) == (1, [])
    assert fix in result.err


def test_ping_says_how_to_start_the_gateway(claw, cli):
    claw.stop()
    assert "`openclaw gateway`" in cli("openclaw", "ping").err


def test_mcp_test_starts_the_server_that_openclaw_would_start(group, claw, cli):
    result = cli("openclaw", "mcp-test")
    assert result.code == 0, result.err
    assert "search_group_messages" in result.out and "expired token is refused" in result.out


def test_mcp_test_finds_an_entry_left_by_an_install_that_has_moved(group, claw, cli, home):
    claw.patch({"mcp": {"servers": {"wechat-oracle": {"command": str(home / "gone")}}}})
    result = cli("openclaw", "mcp-test")
    assert result.code == 1
    assert "did not start" in result.err
