"""keeper.py COMMAND...: runs the command, and leaves none of its processes behind.

When the command ends, or this program's standard input closes, it kills all descendants. The runner holds the other
end of that pipe, so they die with the runner even if SIGKILL gives it no chance to act.
"""

import contextlib
import ctypes
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
POLL_SECONDS = 0.02


def children() -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        # The process may end meanwhile. Its parent is the second field after its name, which may hold anything.
        with contextlib.suppress(OSError, IndexError):
            if int((process / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(process.name))
    return found


def main() -> int:
    # Orphans then become children of this process, even those that have left the command's process group.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        print("gpu-check: this kernel has no subreapers, so only the command's process group is ended", flush=True)
    try:
        command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        sys.exit(f"cannot start {sys.argv[1]}: {error.strerror}")
    while command.poll() is None and not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
        pass
    with contextlib.suppress(ProcessLookupError):
        os.killpg(command.pid, signal.SIGKILL)
    status = command.wait()
    while orphans := children():
        for orphan in orphans:
            os.kill(orphan, signal.SIGKILL)
            os.waitpid(orphan, 0)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
