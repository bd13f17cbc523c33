"""Asking a model about a group."""
