"""The rows of a run, and its logs. They are saved after each row, so that a run which is killed loses only one."""

import json
import shutil
import tarfile
from dataclasses import asdict, dataclass
from pathlib import Path

from .layout import BadInput

PASS, FAIL, SKIPPED, CUT_OFF, NOT_RUN = "pass", "fail", "skipped", "cut off", "not run"
ROWS = "rows.json"
# Ringfire's and Spark's logs, a JVM's crash report, and the output of executors.
LOG_FILES = ("*.log", "stderr", "stdout")


@dataclass(frozen=True)
class Row:
    name: str
    target: str
    result: str = NOT_RUN
    figure: str = ""
    cause: str = ""
    seconds: float = 0

    def __str__(self) -> str:
        detail = "; ".join(filter(None, [self.figure, self.cause]))
        target = f"  [target: {self.target}]" if self.result in (PASS, FAIL) else ""
        return f"{self.name:<23}  {self.result:<7}  {self.seconds:3.0f} s  {detail}{target}"


@dataclass
class Report:
    logs: Path
    archive: Path
    rows: dict[str, Row]

    def load(self) -> None:
        try:
            self.rows = {row["name"]: Row(**row) for row in json.loads((self.logs / ROWS).read_text())}
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise BadInput(f"there is no run to resume in {self.logs}: {error}") from error

    def named(self, *results: str) -> list[str]:
        return [name for name, row in self.rows.items() if row.result in results]

    def start_log(self, name: str) -> Path:
        shutil.rmtree(self.logs / name, ignore_errors=True)
        log = self.logs / f"{name}.log"
        log.unlink(missing_ok=True)
        return log

    def keep_logs(self, name: str, scratch: Path) -> None:
        for file in (file for pattern in LOG_FILES for file in scratch.rglob(pattern) if file.is_file()):
            copy = self.logs / name / file.relative_to(scratch)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)

    def add(self, row: Row) -> None:
        self.rows[row.name] = row
        self.save()
        print(row, flush=True)

    def save(self) -> None:
        """Each file is replaced in one step, so it is whole whenever the run is killed."""
        draft = self.logs / f"{ROWS}.draft"
        draft.write_text(json.dumps([asdict(row) for row in self.rows.values()], indent=2) + "\n")
        draft.replace(self.logs / ROWS)
        draft = self.archive.with_name(f"{self.archive.name}.draft")
        with tarfile.open(draft, "w:gz", compresslevel=3) as archive:
            for name in [ROWS, *self.rows, *(f"{row}.log" for row in self.rows)]:
                if (self.logs / name).exists():
                    archive.add(self.logs / name, f"gpu-check-logs/{name}")
        draft.replace(self.archive)
