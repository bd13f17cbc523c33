"""The terminal UI of `run`. Text from a chat is only ever shown as `Text` or with markup off."""
