"""The same work as qwbot does, written with other tools."""
