"""Learned behaviour for small robots."""
