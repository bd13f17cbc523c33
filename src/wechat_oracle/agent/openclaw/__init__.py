"""Running the agent in OpenClaw, which calls our tools back through `openclaw mcp-serve`."""
