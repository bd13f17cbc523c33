"""A simulated desktop with a few chats, on each system and in each language."""

import pytest

from standins.desktop import Desktop

CLUB, FRIEND = "山野徒步", "Mira Oduya"
MEMBERS = ["林小满", "林小满妈妈", "Mira Oduya", "周野🌲"]
SETUPS = [(system, language) for system in ("windows", "macos") for language in ("zh", "en")]


def only(*parts):
    """For what one system or language alone has."""
    chosen = [setup for setup in SETUPS if set(parts) <= set(setup)]
    return pytest.mark.parametrize("desktop", chosen, indirect=True, ids="-".join)


@pytest.fixture(name="desktop", params=SETUPS, ids="-".join)
def desktop_fixture(request):
    desktop = Desktop(*request.param)
    desktop.elsewhere = desktop.add_chat("家人", ["妈妈"])
    desktop.club, desktop.friend = desktop.add_chat(CLUB, MEMBERS), desktop.add_chat(FRIEND)
    desktop.open(desktop.elsewhere)
    with desktop.installed():
        yield desktop
    assert desktop.strays == [], "input went somewhere that it was not meant for"


def arrange(desktop, **facts):
    for name, value in facts.items():
        assert hasattr(desktop, name)
        setattr(desktop, name, value)
