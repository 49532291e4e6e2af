"""The parts that touch pins. None of them waits, and none allocates once it is built."""
