"""Reads what commands print: figures, JUnit's progress, and the line that says why one failed."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

MAX_CAUSE_LENGTH = 500
# The most telling kind of line first: a JVM's crash, compute-sanitizer, Ringfire, Java, Python.
CAUSES = [
    r"^#\s+(SIG\w+ .*)(?s:.*?)^# Problematic frame:\n# (.*)",
    r"^={9} (?!COMPUTE-SANITIZER|\w+ SUMMARY)(\S.*)(?:\n={9} +(at .*))?",
    r"^ringfire: (.*)",
    r'^Exception in thread "main" (.*)',
    r"^Traceback .*\n(?:\s.*\n)+(\S.*)",
]
# A line of JUnit's --details=testfeed. A failure's message follows, indented by one tab, and its stack trace by two.
TEST_EVENT = re.compile(r"JUnit Jupiter > (.*) :: ([A-Z]+)$((?:\n\t(?!\t).*)*)", re.MULTILINE)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= MAX_CAUSE_LENGTH else line[:MAX_CAUSE_LENGTH] + "..."


def known_cause(text: str) -> str | None:
    for pattern in CAUSES:
        if found := re.search(pattern, text, re.MULTILINE):
            return one_line(" ".join(found.groups("")))
    return None


def cause(text: str) -> str:
    return known_cause(text) or one_line(text.strip().rpartition("\n")[2]) or "it printed nothing"


def last_json(text: str) -> dict[str, Any]:
    """The last line that is a JSON object; empty if there is none."""
    for line in reversed(re.findall(r"^\{.*\}$", text, re.MULTILINE)):
        try:
            return dict(json.loads(line))
        except ValueError:
            continue
    return {}


@dataclass
class Tests:
    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)
    unfinished: str | None = None

    def __str__(self) -> str:
        return f"{self.passed} passed, {len(self.failures)} failed, {self.skipped} skipped"


def tests(text: str) -> Tests:
    """Also reads the output of a run that crashed or was stopped."""
    found = Tests()
    for name, event, message in TEST_EVENT.findall(text):
        found.unfinished = name if event == "STARTED" else None
        found.passed += event == "SUCCESSFUL"
        found.skipped += event in ("SKIPPED", "ABORTED")
        if event == "FAILED":
            found.failures.append(one_line(f"{name}: {message}"))
    return found
