"""Pictures, voice notes and other files."""
