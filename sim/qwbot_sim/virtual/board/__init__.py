"""Runs inside MicroPython's unix port and makes it behave as an rp2 board."""
