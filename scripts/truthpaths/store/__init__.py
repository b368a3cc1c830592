"""Stored results: how they are written, and what they say of themselves."""
