"""Talking to a virtual robot as any serial program would."""

import ast
import subprocess
import sys
from textwrap import dedent

import serial

PATIENCE_S = 30


def open_port(robot):
    return serial.Serial(robot.port, timeout=PATIENCE_S)


def expect(line, ending):
    received = line.read_until(ending)
    assert received.endswith(ending), received
    return received.removesuffix(ending)


def enter_raw_repl(line):
    line.write(b"\r\x03\r\x01")
    expect(line, b"raw REPL; CTRL-B to exit\r\n>")


def run(line, source):
    """What the code printed, given a port at the raw REPL."""
    line.write(dedent(source).encode() + b"\x04")
    output, _, error = expect(line, b"\x04>").removeprefix(b"OK").partition(b"\x04")
    assert not error, error.decode()
    return output.decode()


def evaluate(robot, source):
    """The Python value that the code prints. It starts with `machine` and `time` imported."""
    with open_port(robot) as line:
        enter_raw_repl(line)
        printed = run(line, IMPORTS + dedent(source))
        line.write(b"\x02")
        expect(line, b">>> ")
    return ast.literal_eval(printed) if printed else None


IMPORTS = "import machine, micropython, select, sys, time\nfrom machine import ADC, PWM, WDT, Pin\n"


def boot(robot, source):
    robot.install({"main.py": IMPORTS + dedent(source)})


def mpremote(robot, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", robot.port, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=PATIENCE_S)
