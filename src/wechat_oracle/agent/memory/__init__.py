"""What the agent remembers of a group, who it is there, and how it learns."""
