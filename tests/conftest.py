import os
import sys

import pytest
from hypothesis import HealthCheck, settings
from loguru import logger

from harness import Process, Result
from standins.model import Model
from standins.weflow import WeFlow
from wechat_oracle.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test works in an empty folder, with none of the developer's settings."""
    for name in [name for name in os.environ if name.startswith("WO_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("WO_TIMEZONE", "Asia/Shanghai")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("WO_MEDIA_SPARE_MB", "0")
    monkeypatch.setenv("WO_AGENT_REFLECTION_ENABLED", "false")  # it would take scripted replies meant for the chat
    monkeypatch.setenv("WO_REPLY_BACKEND", "stdout")
    monkeypatch.setenv("WO_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    logger.remove()


@pytest.fixture
def configure(monkeypatch):
    """configure(bot_name="x") sets WO_BOT_NAME."""

    def set_all(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"WO_{name.upper()}", str(value))

    return set_all


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command to its end, in this process."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["wechat-oracle", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Result(ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def start():
    """Starts a command in a process of its own, which ends with the test."""
    processes = []

    def launch(*arguments):
        processes.append(Process(*arguments))
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()


@pytest.fixture
def weflow(configure):
    with WeFlow() as server:
        configure(weflow_base_url=server.url, weflow_token=server.token)
        yield server


@pytest.fixture
def model(configure):
    with Model() as server:
        configure(llm_endpoint=server.url, llm_api_key=server.key)
        yield server
    assert server.refusals == []
