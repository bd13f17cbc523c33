"""The ChatLab format: files and Pull servers."""
