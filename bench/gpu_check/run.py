"""One row's turn on the host: the commands that it starts, their limits and their log."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import layout, output
from .host import Host, library_settings

Command = Sequence[str | Path]
POLL_SECONDS = 0.05
KILL_SECONDS = 15


class Failed(Exception):
    """The row failed for this cause."""


class CutOff(Exception):
    """The whole run ended before the row could."""


class Deadline:
    """The end of the whole run. A signal brings it forward."""

    def __init__(self, seconds: float) -> None:
        self.end = time.monotonic() + seconds
        self.reason = f"the deadline of {seconds:g} s passed"

    def end_now(self, reason: str) -> None:
        self.end, self.reason = time.monotonic(), reason

    def passed(self) -> bool:
        return time.monotonic() >= self.end


@dataclass
class Run:
    host: Host
    name: str
    log: Path
    # The commands' working and temporary folder, and their Spark home.
    scratch: Path
    # The limit for each command.
    seconds: float
    deadline: Deadline
    passed_rows: set[str]
    # What has been measured so far. It is reported even if the row then fails or is cut off.
    figure: str = ""
    variables: dict[str, str] = field(default_factory=dict)

    def environment(self) -> dict[str, str]:
        given = {"RINGFIRE_PYTHON": self.host.python} if self.host.python else {}
        # Executors of a local-cluster start from a Spark home, with the Java in JAVA_HOME.
        java = Path(shutil.which(self.host.java) or self.host.java).resolve()
        spark = {"SPARK_HOME": str(self.scratch), "SPARK_SCALA_VERSION": "2.12", "SPARK_LOCAL_IP": "127.0.0.1"}
        return {**os.environ, **given, **spark, "JAVA_HOME": str(java.parent.parent), **self.variables}

    def execute(self, command: Command) -> tuple[str, Failed | CutOff | None]:
        """Returns both of a command's output streams, and what went wrong. No process of it remains."""
        limit = time.monotonic() + self.seconds
        with self.log.open("a") as log:
            print("$", shlex.join(map(str, command)), file=log, flush=True)
            start = log.tell()
            keeper = subprocess.Popen(
                [sys.executable, "-I", Path(__file__).with_name("keeper.py"), *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.scratch,
                env=self.environment(),
                start_new_session=True,
            )
        while (status := keeper.poll()) is None and time.monotonic() < min(limit, self.deadline.end):
            time.sleep(POLL_SECONDS)
        try:
            # This closes the keeper's input, which makes it kill what is left of the command.
            keeper.communicate(timeout=KILL_SECONDS)
        except subprocess.TimeoutExpired:
            raise Failed(f"a process outlived SIGKILL by {KILL_SECONDS} s; the driver may hang") from None
        text = self.log.read_bytes()[start:].decode(errors="replace")
        if status is None:
            stopped = self.deadline.passed()
            return text, CutOff(self.deadline.reason) if stopped else Failed(f"no end after {self.seconds:g} s")
        return text, Failed(f"{output.cause(text)} (exit status {status})") if status else None

    def result(self, command: Command, *keys: str) -> list[Any]:
        """Reads values from the last line of JSON that a command prints."""
        text, fault = self.execute(command)
        if fault:
            raise fault
        values = output.last_json(text)
        if missing := [key for key in keys if values.get(key) is None]:
            raise Failed(f"the output has no {' or '.join(missing)}: {output.cause(text)}")
        return [values[key] for key in keys]

    def numbers(self, command: Command, *keys: str) -> list[float]:
        """Times, rates and sizes, which must be above 0."""
        values = self.result(command, *keys)
        for key, value in zip(keys, values, strict=True):
            if not (isinstance(value, int | float) and value > 0):
                raise Failed(f"{key} is {value}")
        return values

    def java(self, class_path: Sequence[str], *options: str) -> list[str]:
        root = self.host.root
        jars = os.pathsep.join(str(root / jar) for jar in class_path)
        return [
            self.host.java,
            f"@{root / layout.JVM_OPTIONS}",
            f"-Djava.io.tmpdir={self.scratch}",
            *options,
            "-cp",
            jars,
        ]

    def suite(self, name: str) -> list[str]:
        """The start of a command that runs a class of the kernel or the system suite."""
        jars = (self.host.root / f"{name}.classpath").read_text().splitlines()
        settings = (f"-D{setting}" for setting in library_settings())
        return self.java(jars, "-Xmx6g", f"-Dringfire.root={self.host.root}", *settings)

    def ringfire(self, *arguments: str | Path) -> list[str | Path]:
        java = self.java([layout.RINGFIRE_JAR, f"{layout.SPARK_JARS}/*"])
        settings = (f"--conf={setting}" for setting in library_settings())
        return [*java, "io.ringfire.internal.cli.Main", *arguments, "--device", "cuda", *settings]

    def junit(self, suite: str, selection: Sequence[str], wrapper: Sequence[str] = ()) -> str:
        """Runs the selected tests that are tagged gpu, of which one at least must pass. Returns the output."""
        launcher = ["org.junit.platform.console.ConsoleLauncher", "execute", "--disable-ansi-colors"]
        options = ["--details=testfeed", "--include-engine=junit-jupiter", "--include-tag=gpu"]
        text, fault = self.execute([*wrapper, *self.suite(suite), *launcher, *options, *selection])
        tests = output.tests(text)
        self.figure = str(tests)
        ending = f"{fault}, during {tests.unfinished}" if fault and tests.unfinished else None
        if tests.failures:
            raise Failed("; ".join(filter(None, [tests.failures[0], ending or output.known_cause(text)])))
        if fault:
            raise type(fault)(ending or str(fault))
        if not tests.passed:
            raise Failed("no test ran")
        return text
