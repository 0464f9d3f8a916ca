"""Runs rows one after another, until they or the deadline end."""

import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from . import layout
from .checks import CHECKS, PROBE
from .host import Host
from .report import CUT_OFF, FAIL, NOT_RUN, PASS, SKIPPED, Report, Row
from .run import CutOff, Deadline, Failed, Run


@dataclass(frozen=True)
class Runner:
    host: Host
    report: Report
    deadline: Deadline
    # If given, it replaces each row's own limit for a command.
    timeout: float | None

    def judge(self, name: str) -> Row:
        check = CHECKS[name]
        if lacking := [reason for need in check.needs if (reason := self.host.lacks(need))]:
            return Row(name, check.target, SKIPPED, cause="; ".join(lacking))
        if self.deadline.passed():
            return Row(name, check.target, NOT_RUN, cause=self.deadline.reason)
        begin = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="gpu-check-row-") as scratch:
            Path(scratch, "jars").symlink_to(self.host.root / layout.SPARK_JARS)
            log, seconds, passed = self.report.start_log(name), self.timeout or check.seconds, self.report.named(PASS)
            run = Run(self.host, name, log, Path(scratch), seconds, self.deadline, set(passed))
            try:
                result, cause = (PASS, "") if check.measure(run) else (FAIL, "it missed the target")
            except CutOff as reason:
                result, cause = CUT_OFF, str(reason)
            except (Failed, OSError) as reason:
                result, cause = FAIL, str(reason)
            self.report.keep_logs(name, run.scratch)
        return Row(name, check.target, result, run.figure, cause, round(time.monotonic() - begin, 1))

    def run(self, names: list[str]) -> bool:
        """Runs the probe and then the rows. Returns whether each row of the report has passed or was skipped."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda got, _: self.deadline.end_now(f"stopped by {signal.Signals(got).name}"))
        names = list(dict.fromkeys([PROBE, *names]))
        report = self.report
        print(f"logs: {report.logs}\narchive: {report.archive}", flush=True)
        for row in report.rows.values():
            if row.name not in names:
                print(row, flush=True)
        report.rows |= {name: Row(name, CHECKS[name].target) for name in names}
        report.save()
        for name in names:
            report.add(self.judge(name))
            if report.rows[PROBE].result != PASS:
                print("The probe did not pass, so no other row was run.")
                return False
        print(", ".join(f"{len(report.named(result))} {result}" for result in (PASS, FAIL, SKIPPED, CUT_OFF, NOT_RUN)))
        if remaining := report.named(CUT_OFF, NOT_RUN):
            print(f"To go on: --resume --logs {report.logs}\nOr on another host: --only", *remaining)
        return not report.named(FAIL, CUT_OFF, NOT_RUN)
