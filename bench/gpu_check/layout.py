"""The folder that the checks run from, and how a checkout fills it."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

# A checkout, or the folder that the first piece unpacked to.
HOME = Path(__file__).resolve().parents[2]

# These lie where a checkout has them, so that the folder can serve as the tests' ringfire.root.
JVM_OPTIONS = "bin/jvm.options"
RINGFIRE_JAR = "spark-plugin/target/ringfire.jar"
SPARK_JARS = "spark-plugin/target/spark/jars"
SCRIPTS = ["gpu-check", "gpu_check/*.py", "make_fixtures.py", "masks.py", "twins.py", "workload_step.py"]

OWN_JARS = "jars"
LIBRARIES = "lib"
JRE = "jre"
PEERS = "peers"
CIFAR10 = "cifar-10"
RAPIDS = "rapids"
# For each of spark, cifar10 and rapids that was packed: its pieces, their files, and the files' sizes.
MANIFEST = "pieces.json"
Manifest = dict[str, dict[str, dict[str, int]]]

SUITES = {"kernels": "gpu-kernels", "system": "src/test"}
BUILD = ["-DskipTests", "package", "dependency:build-classpath", "-Dmdep.outputFile=target/test.classpath"]
LAUNCHER_JARS = ("junit-platform-", "open-test-reporting-")
# No check needs these: oneDNN, Spark's stores for recovery and streaming, and the tools of other tests.
UNUSED_JARS = (
    *("dnnl-", "rocksdbjni-", "leveldbjni-", "curator-", "zookeeper-", "hadoop-client-minicluster-"),
    *("bcpkix-", "bcprov-", "bcutil-", "scala-compiler-", "spark-repl_", "zeppelin-"),
    *("scalactic", "scalatest", "junit-4.", "junit-5-", "hamcrest-"),
)


class BadInput(Exception):
    """The arguments, or what they name, cannot be used."""


def build() -> None:
    if shutil.which("mvn") is None:
        raise BadInput("building needs Maven; on a host without it, unpack the pieces that --collect writes")
    if subprocess.run(["mvn", "-B", "-q", *BUILD], cwd=HOME, stdout=sys.stderr).returncode:
        sys.exit("gpu-check: the Maven build failed")


def class_path(module: str) -> list[Path]:
    listing = HOME / module / "target/test.classpath"
    if not listing.exists():
        raise BadInput(f"{listing} is missing; leave out --no-build, or run: mvn {' '.join(BUILD)}")
    jars = map(Path, listing.read_text().strip().split(os.pathsep))
    return [jar for jar in jars if not jar.name.startswith(UNUSED_JARS)]


def stage(folder: Path) -> None:
    """Fills an empty folder with links to what the build made. Each suite gets a file that lists its jars."""

    def link(name: str, source: Path) -> str:
        if not source.is_file():
            raise BadInput(f"{source} is missing or is no file; build again with: mvn {' '.join(BUILD)}")
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(source)
        return name

    def make_jar(name: str, classes: Path) -> str:
        with zipfile.ZipFile(folder / name, "w", strict_timestamps=False) as archive:
            for file in sorted(classes.rglob("*")):
                archive.write(file, file.relative_to(classes))
        return name

    def place(jar: Path, suite: str) -> str:
        if jar == HOME / RINGFIRE_JAR:
            return RINGFIRE_JAR
        if suite == "system" and (folder / SPARK_JARS / jar.name).exists():
            return f"{SPARK_JARS}/{jar.name}"
        return link(f"{OWN_JARS if jar.is_relative_to(HOME) else LIBRARIES}/{jar.name}", jar)

    # The kernel suite declares neither a launcher nor a logger, so it borrows them from other modules' tests.
    borrowed = [jar for jar in class_path(SUITES["system"]) if jar.name.startswith(LAUNCHER_JARS)]
    borrowed += [jar for jar in class_path("nn") if jar.name.startswith("slf4j-simple-")]
    scripts = [script for pattern in SCRIPTS for script in (HOME / "bench").glob(pattern)]
    spark = [jar for jar in (HOME / SPARK_JARS).glob("*.jar") if not jar.name.startswith(UNUSED_JARS)]
    for file in [HOME / JVM_OPTIONS, HOME / RINGFIRE_JAR, *scripts, *spark]:
        link(str(file.relative_to(HOME)), file)
    (folder / OWN_JARS).mkdir()
    for suite, module in SUITES.items():
        jars = class_path(module) + (borrowed if suite == "kernels" else [])
        path = [
            make_jar(f"{OWN_JARS}/{suite}-tests.jar", HOME / module / "target/test-classes"),
            make_jar(f"{OWN_JARS}/{suite}.jar", HOME / module / "target/classes"),
            *(place(jar, suite) for jar in dict.fromkeys(jars)),
        ]
        (folder / f"{suite}.classpath").write_text("\n".join(path) + "\n")
