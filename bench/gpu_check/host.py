"""What the host has, and why a row cannot run on it."""

import os
import shutil
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from . import layout

# How the test suite's fake GPU names its cards.
FAKE_CARD = "Fake card"


class Need(Enum):
    SPARK = "spark"
    CIFAR10 = "cifar10"
    RAPIDS = "rapids"
    PEERS = "peers"
    SANITIZER = "sanitizer"
    REAL_CARD = "real card"


@dataclass
class Host:
    """The optional paths are those that the user gave. They come before what the pieces hold."""

    root: Path
    # None in a checkout, which has all of Spark and no pieces.
    manifest: layout.Manifest | None
    java: str
    python: str | None
    cifar10: Path | None
    peers: Path | None
    rapids: Path | None
    # The probe fills it in.
    card: str = ""

    def cifar10_folder(self) -> Path:
        return self.cifar10 or self.root / layout.CIFAR10

    def step_peer(self) -> Path:
        return (self.peers or self.root / layout.PEERS) / "pytorch_step.py"

    def packed(self, need: Need) -> dict[str, dict[str, int]]:
        """The pieces that hold it, with their files' sizes."""
        return (self.manifest or {}).get(need.value, {})

    def lacks(self, need: Need) -> str | None:
        match need:
            case Need.SPARK if self.manifest is not None:
                return self.lacks_pieces(need, "Spark", "collect again without --no-spark")
            case Need.CIFAR10 if self.cifar10 is None:
                return self.lacks_pieces(need, "CIFAR-10", "give --cifar10 or set RINGFIRE_CIFAR10")
            case Need.RAPIDS if self.rapids is None:
                return self.lacks_pieces(need, "RAPIDS", "give --rapids or set RINGFIRE_RAPIDS")
            case Need.PEERS if not self.step_peer().exists():
                return "needs the peers: give --peers"
            case Need.PEERS if self.python is None:
                return "needs PyTorch: give --python"
            case Need.SANITIZER if sanitizer() is None:
                return "needs compute-sanitizer on the PATH"
            case Need.REAL_CARD if self.card.startswith(FAKE_CARD):
                return "needs a real card, not the fake GPU"
        return None

    def lacks_pieces(self, need: Need, title: str, remedy: str) -> str | None:
        if not self.packed(need):
            return f"needs {title}: {remedy}"
        faults = []
        for piece, sizes in self.packed(need).items():
            found = {name: (self.root / name).stat().st_size for name in sizes if (self.root / name).exists()}
            if found != sizes:
                faults.append(f"{piece} (incomplete)" if found else piece)
        return f"needs {title}: unpack {', '.join(faults)}" if faults else None


def sanitizer() -> str | None:
    return shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")


def library_settings() -> list[str]:
    """The kernel suite reads these variables itself; Spark jobs need them as settings."""
    settings = {"RINGFIRE_CUDNN": "spark.ringfire.cuda.cudnnDir", "RINGFIRE_NVRTC": "spark.ringfire.cuda.nvrtcDir"}
    return [f"{setting}={os.environ[variable]}" for variable, setting in settings.items() if os.getenv(variable)]
