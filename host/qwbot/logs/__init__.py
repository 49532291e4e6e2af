"""Runs, decision by decision: one form in memory, and one on disk, whatever drove."""
