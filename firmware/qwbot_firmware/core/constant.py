"""MicroPython's compiler folds `NAME = const(n)` by name; CPython needs the function to exist."""


def const(value: int) -> int:
    return value
