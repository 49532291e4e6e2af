"""The simulator and the virtual robot. Importing this package alone loads nothing heavy."""
