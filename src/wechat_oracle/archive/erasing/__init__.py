"""Erasing on purpose: what goes, taking it out, and keeping it out."""
