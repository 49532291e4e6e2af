import pytest


@pytest.fixture(autouse=True)
def no_board_plugged_in(monkeypatch):
    """These tests move motors and replace calibrations, so they must never find a real robot."""
    monkeypatch.delenv("QWBOT_PORT", raising=False)
    monkeypatch.setattr("serial.tools.list_ports.comports", list)


@pytest.fixture
def run(qwbot_sample_run):
    return qwbot_sample_run
