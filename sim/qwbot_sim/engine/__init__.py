"""The compiled simulator: robots side by side in lanes, so that many step at once."""
