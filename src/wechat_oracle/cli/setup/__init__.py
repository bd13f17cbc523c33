def setup() -> None:
    """Answer a few questions to get going. Run it again to change an answer; the rest of .env is kept."""
    from wechat_oracle.cli.setup.steps import walk_through

    walk_through()
