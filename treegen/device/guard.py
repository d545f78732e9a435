"""Runs a command, and ends it and all its children when standard input closes.

The system closes that pipe however treegen ends, so nothing outlives it. This file runs as a script.
"""

import os
import signal
import subprocess
import sys
import threading


def end_all(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        # Not our stdin: on Windows a program can hang at its start on a pipe that another is reading.
        command = ["taskkill", "/F", "/T", "/PID", str(child.pid)]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    else:
        try:  # noqa: SIM105
            os.killpg(child.pid, signal.SIGKILL)
        except (ProcessLookupError, PermissionError):  # they have all ended
            pass


def main() -> int:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True)

    def watch() -> None:
        os.read(0, 1)
        end_all(child)

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: end_all(child))
    status = child.wait()
    end_all(child)
    return status


if __name__ == "__main__":
    sys.exit(main())
