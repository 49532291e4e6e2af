"""Logic that MicroPython interprets on the board and numba compiles in the trainer."""
