"""What runs on the robot. `core` is pure; only the modules beside it touch the chip."""
