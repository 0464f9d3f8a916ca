"""Packs the checks into numbered tar files, for a Linux x86-64 host with no Java and no network.

A piece is a row of xz streams, each holding whole tar members, and tar reads it as one archive. So a stream that is
slow to make is compressed once, cached under the hash of its input, and copied into later packings.
"""

import hashlib
import io
import json
import lzma
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import layout
from .layout import BadInput

MAX_PIECE_BYTES = 60 << 20
PIECES = "gpu-check-[0-9]*.tar*"
TOP = "gpu-check"
XZ_PRESET = 1
END_OF_ARCHIVE = lzma.compress(bytes(2 * tarfile.BLOCKSIZE))
JLINK = [
    "--add-modules=java.se,jdk.unsupported,jdk.management,jdk.crypto.ec,jdk.security.auth,jdk.zipfs",
    *("--strip-debug", "--no-header-files", "--no-man-pages"),
]
# Native code for other platforms, the parts of JCuda that Ringfire does not call, and oneDNN.
UNUSED_CODE = re.compile(
    r"\.(dll|dylib|jnilib|a)$|JNvPTXCompiler|JNvrtc|JCudaRuntime.*\.so$|^org/bytedeco/dnnl/"
    r"|(aarch|arm|ppc|s390|mips|riscv|loongarch|sparc|bsd|sunos|solaris|aix|android|i386|x86/).*\.so$",
    re.IGNORECASE,
)
CIFAR10_FILES = [*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin"]


@dataclass(frozen=True)
class Extras:
    """What to pack beside the JRE and the kernel suite."""

    peers: Path | None
    spark: bool
    cifar10: Path | None
    rapids: Path | None


def slim(jar: Path) -> bytes:
    """The jar without unused native code. It is left uncompressed, as xz then does far better."""
    result = io.BytesIO()
    with zipfile.ZipFile(jar) as source, zipfile.ZipFile(result, "w") as target:
        for name in dict.fromkeys(source.namelist()):
            if not UNUSED_CODE.search(name):
                target.writestr(zipfile.ZipInfo(name), source.read(name))
    return result.getvalue()


def member(name: str, data: bytes, like: Path) -> bytes:
    """One file of a tar archive, with the time and the execute permission of `like`."""
    header = tarfile.TarInfo(f"{TOP}/{name}")
    header.size, header.mtime = len(data), int(like.stat().st_mtime)
    header.mode = 0o755 if like.stat().st_mode & 0o100 else 0o644
    return header.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def compress(files: dict[str, Path]) -> bytes:
    members = (
        member(name, slim(file) if file.suffix == ".jar" else file.read_bytes(), file) for name, file in files.items()
    )
    return lzma.compress(b"".join(members), preset=XZ_PRESET)


def files_under(folder: Path, prefix: str = "") -> dict[str, Path]:
    return {prefix + str(file.relative_to(folder)): file for file in sorted(folder.rglob("*")) if file.is_file()}


def cached(name: str, inputs: Iterable[Path], make: Callable[[], bytes]) -> bytes:
    """What `make` returns, which may depend only on the name, the inputs' bytes and this module's settings."""
    digest = hashlib.sha256(repr((name, TOP, XZ_PRESET, JLINK, UNUSED_CODE.pattern)).encode())
    for file in inputs:
        digest.update(file.read_bytes())
    folder = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "ringfire", "gpu-check")
    entry = folder / f"{digest.hexdigest()}.xz"
    if not entry.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = entry.with_suffix(f".{os.getpid()}")
        draft.write_bytes(make())
        draft.replace(entry)
    return entry.read_bytes()


def compress_once(name: str, file: Path) -> bytes:
    return cached(name, [file], lambda: compress({name: file}))


def compress_jre() -> bytes:
    found = shutil.which(f"{os.environ['JAVA_HOME']}/bin/jlink" if os.getenv("JAVA_HOME") else "jlink")
    if found is None:
        raise BadInput("packing a JRE needs jlink; put a JDK on the PATH or in JAVA_HOME")
    jlink = Path(found).resolve()

    def make() -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            jre = Path(scratch, layout.JRE)
            if subprocess.run([jlink, *JLINK, "--output", jre], stdout=sys.stderr).returncode:
                sys.exit(f"gpu-check: {jlink} failed")
            return compress(files_under(jre, f"{layout.JRE}/"))

    jdk = jlink.parent.parent
    return cached(layout.JRE, [jdk / "lib/modules", jdk / "lib/server/libjvm.so"], make)


def cifar10_files(folder: Path) -> dict[str, Path]:
    for place in (folder, folder / "cifar-10-batches-bin"):
        if all((place / name).is_file() for name in CIFAR10_FILES):
            files = [place / name for name in [*CIFAR10_FILES, "batches.meta.txt"]]
            return {f"{layout.CIFAR10}/{file.name}": file for file in files if file.exists()}
    raise BadInput(f"{folder} does not hold all of CIFAR-10's binary files: {', '.join(CIFAR10_FILES)}")


def piece(what: str, streams: Iterable[bytes]) -> bytes:
    data = b"".join([*streams, END_OF_ARCHIVE])
    if len(data) >= MAX_PIECE_BYTES:
        raise BadInput(f"{what} packs to {len(data) / 2**20:.1f} MiB; a piece must stay under {MAX_PIECE_BYTES >> 20}")
    return data


def share_out(streams: dict[str, bytes]) -> list[list[str]]:
    """Groups the streams into few pieces of similar size: each goes, largest first, into the emptiest piece."""

    def size(group: list[str]) -> int:
        return len(END_OF_ARCHIVE) + sum(len(streams[name]) for name in group)

    groups: list[list[str]] = []
    for count in range(1, len(streams) + 1):
        groups = [[] for _ in range(count)]
        for name in sorted(streams, key=lambda name: -len(streams[name])):
            min(groups, key=size).append(name)
        if max(map(size, groups)) < MAX_PIECE_BYTES:
            break
    return groups


def unpacked_size(stream: bytes) -> int:
    with tarfile.open(fileobj=io.BytesIO(stream)) as archive:
        return next(iter(archive)).size


def later_pieces(
    contents: dict[str, dict[str, bytes]], rapids: Path | None
) -> tuple[dict[str, bytes], layout.Manifest]:
    """The pieces from number 2 on, and the list of what they hold."""
    pieces: dict[str, bytes] = {}
    manifest: layout.Manifest = {}

    def add(content: str, suffix: str, data: bytes, sizes: dict[str, int]) -> None:
        name = f"gpu-check-{len(pieces) + 2:02}{suffix}"
        pieces[name] = data
        manifest.setdefault(content, {})[name] = sizes

    for content, streams in contents.items():
        for names in share_out(streams):
            data = piece(names[0], (streams[name] for name in names))
            add(content, ".tar.xz", data, {name: unpacked_size(streams[name]) for name in names})
    if rapids:
        # Its jar is compressed already, and fills many pieces. The row that needs it joins the parts.
        with rapids.open("rb") as jar:
            while part := jar.read(MAX_PIECE_BYTES * 9 // 10):
                name = f"{layout.RAPIDS}/part-{len(pieces):03}"
                add("rapids", ".tar", member(name, part, rapids) + bytes(2 * tarfile.BLOCKSIZE), {name: len(part)})
    return pieces, manifest


def first_piece(streams: Iterable[bytes], manifest: layout.Manifest) -> bytes:
    """The manifest comes last, so that a folder which has it has the whole piece."""
    run = tarfile.TarInfo(f"{TOP}/run")
    run.type, run.linkname, run.mtime = tarfile.SYMTYPE, "bench/gpu-check", int(Path(__file__).stat().st_mtime)
    last = run.tobuf() + member(layout.MANIFEST, json.dumps(manifest).encode(), Path(__file__))
    return piece("the first piece, with the peers,", [*streams, lzma.compress(last)])


def collect(staged: Path, extras: Extras, target: Path) -> None:
    """Packs a folder that `layout.stage` filled. All of Ringfire's own code goes into the first piece."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise BadInput("--collect packs this machine's Java for the GPU host, so it must run on Linux x86-64")
    own = files_under(staged)
    libraries, spark = (
        {name: own.pop(name) for name in list(own) if name.startswith(f"{folder}/")}
        for folder in (layout.LIBRARIES, layout.SPARK_JARS)
    )
    if extras.peers:
        own |= files_under(extras.peers, f"{layout.PEERS}/")
    later = {"spark": spark if extras.spark else {}, "cifar10": cifar10_files(extras.cifar10) if extras.cifar10 else {}}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        first = [pool.submit(compress_jre), pool.submit(compress, own)]
        first += [pool.submit(compress_once, name, file) for name, file in libraries.items()]
        contents = {
            content: dict(zip(files, pool.map(compress_once, files, files.values()), strict=True))
            for content, files in later.items()
        }
    pieces, manifest = later_pieces(contents, extras.rapids)
    pieces["gpu-check-01.tar.xz"] = first_piece((stream.result() for stream in first), manifest)
    target.mkdir(parents=True, exist_ok=True)
    for stale in target.glob(PIECES):
        stale.unlink()
    for name, data in sorted(pieces.items()):
        (target / name).write_bytes(data)
        content = next((content for content in manifest if name in manifest[content]), "works alone")
        print(f"{target / name}  {len(data) / 2**20:4.1f} MiB  {content}")


def unpack(folder: Path) -> Path:
    """The folder to run from: the one given, or where the pieces in it unpack to."""
    pieces = sorted(folder.glob(PIECES))
    for file in pieces:
        if subprocess.run(["tar", "-xf", file, "-C", folder]).returncode:
            raise BadInput(f"tar cannot unpack {file}")
    return folder / TOP if pieces else folder
