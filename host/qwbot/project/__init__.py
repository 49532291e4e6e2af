"""The project file: reading it, checking it, and compiling it for the board and the simulator."""
