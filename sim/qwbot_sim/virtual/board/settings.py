"""What the simulator says about the board when it starts the interpreter."""

import json

from .wire import SETTINGS_VARIABLE

settings = json.loads(__import__("os").getenv(SETTINGS_VARIABLE))  # Which rp2's `os` lacks
