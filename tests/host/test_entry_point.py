import json
import subprocess
import sys

CTRL_C_IN_AN_IMPORT = """
import sys
from importlib.metadata import entry_points
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "typer":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
entry_points(group="console_scripts")["qwbot"].load()()
"""


def test_ctrl_c_during_the_first_imports_gives_no_traceback():
    command = [sys.executable, "-c", CTRL_C_IN_AN_IMPORT, "init", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
    assert json.loads(done.stdout) == {"error": "stopped by Ctrl-C."}
