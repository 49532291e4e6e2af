# qwbot loader. `qwbot flash --restore` puts back the main.py that was here before.
"""The board's main.py: starts the current firmware or, if that does not load, the previous one."""

import json
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _start(release: "dict[str, str]") -> "Any":
    sys.path.insert(0, "/qwbot/" + release["firmware"])
    try:
        return __import__("qwbot_firmware.main").main.start()
    except Exception:
        sys.path.pop(0)
        for name in list(sys.modules):
            if name.startswith("qwbot_firmware"):
                del sys.modules[name]
        raise


def _load() -> "Any":
    with open("/qwbot/state.json") as file:
        state = json.load(file)
    try:
        return _start(state["current"])
    except Exception:
        if state["previous"]["firmware"] in ("", state["current"]["firmware"]):
            raise
    loop = _start(state["previous"])
    try:
        # So that the next update keeps the firmware that works, and drops the other.
        sys.modules["qwbot_firmware.storage"].swap_releases()
    except OSError:
        pass
    return loop


if __name__ == "__main__":
    _load()()
