"""Desktop WeChat's window."""
