"""Runs the checks that need a GPU, the riskiest first, and prints each row as it ends.

    gpu-check [--cifar10 DIR] [--peers DIR]     in a checkout: builds with Maven, then runs the rows
    gpu-check --collect DIR --peers DIR         packs numbered tar files for a host with no Java, and runs nothing
    gpu-check/run                               on that host, after tar -xf of the first piece or more

A row that lacks its piece, its data or its tool is skipped, with the reason. The exit status is 1 if a row failed or
did not end, and 2 for bad arguments.
"""

import argparse
import importlib.util
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from . import layout, pack
from .checks import CHECKS
from .host import Host
from .layout import BadInput
from .report import CUT_OFF, NOT_RUN, SKIPPED, Report
from .run import Deadline
from .runner import Runner

DEADLINE_SECONDS = 540


def absolute(path: str) -> Path:
    return Path(path).absolute()


def program(name: str) -> str:
    return os.path.abspath(name) if os.sep in name else name


def seconds(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
    return float(text)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("gpu-check", None, __doc__, formatter_class=argparse.RawDescriptionHelpFormatter)

    def path(flag: str, metavar: str, meaning: str, variable: str = "") -> None:
        parser.add_argument(flag, type=absolute, metavar=metavar, default=os.getenv(variable) or None, help=meaning)

    add = parser.add_argument
    path("--collect", "DIR", "where to write the pieces")
    add("--no-spark", action="store_true", help="with --collect: leaves Spark out")
    add("--no-build", action="store_true", help="in a checkout: takes what Maven built last")
    path("--peers", "DIR", "the folder of pytorch_step.py")
    path("--cifar10", "DIR", "CIFAR-10's binary files; default: RINGFIRE_CIFAR10", "RINGFIRE_CIFAR10")
    path("--rapids", "FILE", "rapids-4-spark_2.12's jar; default: RINGFIRE_RAPIDS", "RINGFIRE_RAPIDS")
    add("--only", nargs="+", choices=CHECKS, metavar="ROW", help=f"the rows to run, of: {', '.join(CHECKS)}")
    add("--resume", action="store_true", help="runs the rows of the run in --logs that have neither passed nor failed")
    add(
        "--deadline",
        type=seconds,
        default=DEADLINE_SECONDS,
        metavar="SECONDS",
        help="for all rows; default: %(default)s",
    )
    add("--timeout", type=seconds, metavar="SECONDS", help="for each command; default: the row's own")
    path("--logs", "DIR", "default: a new temporary folder")
    path("--archive", "FILE", "the rows and the logs as one .tar.gz; default: logs.tar.gz in --logs")
    path("--jars", "DIR", "runs from a folder of pieces, or from the folder that they unpacked to")
    add("--java", type=program, metavar="FILE", help="default: the packed JRE, or in a checkout the one on the PATH")
    add(
        "--python",
        type=program,
        default=os.getenv("RINGFIRE_PYTHON") or None,
        metavar="FILE",
        help="one that has PyTorch; default: RINGFIRE_PYTHON, or this one if it has",
    )
    return parser.parse_args()


def check(args: argparse.Namespace) -> None:
    needed = {
        "--peers": args.peers and args.peers / "pytorch_step.py",
        "--cifar10 or RINGFIRE_CIFAR10": args.cifar10,
        "--rapids or RINGFIRE_RAPIDS": args.rapids,
        "--jars": args.jars,
    }
    for flag, path in needed.items():
        if path and not path.exists():
            raise BadInput(f"{path} does not exist; check {flag}")
    for flag, name in {"--java": args.java, "--python or RINGFIRE_PYTHON": args.python}.items():
        if name and not args.collect and shutil.which(name) is None:
            raise BadInput(f"{name} is not a program; check {flag}")
    if args.resume and not args.logs:
        raise BadInput("--resume needs --logs, the folder of the run to go on with")
    if args.no_spark and not args.collect:
        raise BadInput("--no-spark needs --collect")
    if args.collect and not in_checkout():
        raise BadInput("--collect needs a checkout")


def in_checkout() -> bool:
    return (layout.HOME / "pom.xml").exists()


def stage(args: argparse.Namespace, folder: Path) -> None:
    if not args.no_build:
        layout.build()
    shutil.rmtree(folder, ignore_errors=True)
    layout.stage(folder)


def find_host(args: argparse.Namespace) -> Host:
    manifest: layout.Manifest | None = None
    if args.jars or not in_checkout():
        root = pack.unpack(args.jars) if args.jars else layout.HOME
        if not (root / layout.MANIFEST).exists():
            raise BadInput(f"{root} has no {layout.MANIFEST}: the first piece is missing or was not unpacked whole")
        manifest = json.loads((root / layout.MANIFEST).read_text())
        java = str(root / layout.JRE / "bin/java")
    else:
        root, java = layout.HOME / "target/gpu-check", "java"
        stage(args, root)
    python = args.python or (sys.executable if importlib.util.find_spec("torch") else None)
    return Host(root, manifest, args.java or java, python, args.cifar10, args.peers, args.rapids)


def collect(args: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        staged = Path(scratch, "staged")
        stage(args, staged)
        pack.collect(staged, pack.Extras(args.peers, not args.no_spark, args.cifar10, args.rapids), args.collect)
    for flag, given in {"--peers": args.peers, "--cifar10": args.cifar10}.items():
        if not given:
            print(f"gpu-check: {flag} was not given, so the rows that need it will be skipped", file=sys.stderr)
    return True


def run(args: argparse.Namespace) -> bool:
    host = find_host(args)
    logs = args.logs or Path(tempfile.mkdtemp(prefix="gpu-check-"))
    report = Report(logs, args.archive or logs / "logs.tar.gz", {})
    names = list(CHECKS)
    if args.resume:
        report.load()
        names = [name for name in report.named(SKIPPED, CUT_OFF, NOT_RUN) if name in CHECKS]
    for folder in (logs, report.archive.parent):
        folder.mkdir(parents=True, exist_ok=True)
    return Runner(host, report, Deadline(args.deadline), args.timeout).run(args.only or names)


def main() -> int:
    args = arguments()
    try:
        check(args)
        return 0 if (collect if args.collect else run)(args) else 1
    except (BadInput, OSError) as error:
        print(f"gpu-check: {error}", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 1
