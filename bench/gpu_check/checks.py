"""The rows: what each one measures, needs and must reach. A row sets its figure, and returns whether that is enough."""

import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from . import layout
from .host import Need, sanitizer
from .run import Command, Failed, Run

KERNELS = "io.ringfire.internal.cuda"
SYSTEM = "io.ringfire.system"
ZOO_TESTS = "eachStepOfAZooNetworkAgrees|oneFullSizeStepAgreesWithPyTorch"
# Each contract's tests, as a pattern over CLASS#METHOD.
CONTRACTS = {
    "contract": rf".*\.CudaCardTest#(?!{ZOO_TESTS}).*",
    "step-contract": r".*\.CudaCardStepContractTest#.*",
    "fast-contract": r".*\.CudaCardFastRecipeTest#.*",
}
SHARED_MEMORY_TESTS = (
    ".*#(longAndWideSumsAgree|theLossAgreesForAnyNumberOfClasses"
    "|rowsOfAnyLengthAreReduced.*|productsAgreeInEachOrientation|takingGivesNan.*|attention.*"
    "|sumsAlongLinesAgree|eachTrainingStepAgreesWithTheReference)"
)
WORKLOADS = ["lenet", "mobilenetv2", "two-towers", "two-towers-deep", "rawnet", "resnet34"]
BATCH_SIZE = "512"
# These have a peer of their own, and a batch of 32.
GENERAL = ["unet", "bert-base", "vit-base"]
MIN_ACCURACY = 0.938
# PyTorch reaches 0.730.
MIN_MOBILENET_ACCURACY = 0.71
MIN_SPEEDNET_ACCURACY = 0.939
MAX_SPEEDNET_SECONDS = 2.0
MAX_COLD_SECONDS = 25
MIN_SPEEDUP = 1.3
MAX_CHECKS_COST = 0.02
MIN_FIT_RATE = 0.95
MAX_LOW_RANK_LOSS = 0.01


def probe(run: Run) -> bool:
    run.host.card, run.figure = run.result([*run.suite("kernels"), f"{KERNELS}.CardProbe"], "card", "description")
    return True


def kernel_tests(run: Run, *filters: str, wrapper: tuple[str, ...] = ()) -> str:
    jar = run.host.root / layout.OWN_JARS / "kernels-tests.jar"
    return run.junit("kernels", [f"--scan-classpath={jar}", *filters], wrapper)


def contract(run: Run) -> bool:
    kernel_tests(run, f"--include-methodname={CONTRACTS[run.name]}")
    return True


def suite(run: Run) -> bool:
    """Leaves out the contracts that have passed as rows of their own."""
    kernel_tests(run, *(f"--exclude-methodname={tests}" for row, tests in CONTRACTS.items() if row in run.passed_rows))
    return True


def sanitized(tool: str, tests: list[str], run: Run) -> bool:
    # cuDNN probes the driver with calls that may fail; the backend checks the result of each of its own.
    wrapper = (str(sanitizer()), "--tool", tool, "--error-exitcode", "99", "--report-api-errors", "no")
    text = kernel_tests(run, *(f"--include-methodname={pattern}" for pattern in tests), wrapper=wrapper)
    summaries = re.findall(r"SUMMARY: (\d+)", text)
    if not summaries:
        raise Failed("compute-sanitizer printed no summary")
    findings = sum(map(int, summaries))
    run.figure = f"{findings} findings; {run.figure}"
    return findings == 0


def system_test(name: str, run: Run) -> bool:
    run.junit("system", [f"--select-class={SYSTEM}.{name}"])
    return True


def rapids(run: Run) -> bool:
    jar = run.host.rapids or run.scratch / "rapids.jar"
    if run.host.rapids is None:
        with jar.open("wb") as whole:
            for part in sorted(name for files in run.host.packed(Need.RAPIDS).values() for name in files):
                whole.write((run.host.root / part).read_bytes())
    run.variables["RINGFIRE_RAPIDS"] = str(jar)
    return system_test("RapidsTest", run)


def step(run: Run, model: str, *flags: str) -> Command:
    return [*run.suite("kernels"), f"{KERNELS}.ZooStep", model, "32" if model in GENERAL else BATCH_SIZE, *flags]


def peer_step(run: Run, model: str, mode: str) -> Command:
    if model in GENERAL:
        return [str(run.host.python), run.host.step_peer().with_name("general_step.py"), model, "--mode", mode]
    return [str(run.host.python), run.host.step_peer(), model, "--mode", mode, "--batch", BATCH_SIZE]


def speed(run: Run) -> bool:
    [ours] = run.numbers(step(run, "resnet9"), "step_ms")
    run.figure = f"{ours:.2f} ms"
    [theirs] = run.numbers(peer_step(run, "resnet9", "eager"), "step_ms")
    run.figure = f"{theirs / ours:.2f}x ({ours:.2f} ms against {theirs:.2f})"
    return theirs / ours >= MIN_SPEEDUP


def compiled(model: str, least_speedup: float, most_memory: float | None, run: Run) -> bool:
    ours, memory = run.numbers(step(run, model, "--tune"), "step_ms", "memory_mib")
    run.figure = f"{ours:.2f} ms, {memory:.0f} MiB"
    theirs, live = run.numbers(peer_step(run, model, "compiled"), "step_ms", "live_mib")
    run.figure = f"{theirs / ours:.2f}x ({ours:.2f} ms against {theirs:.2f}), {memory:.0f} MiB against {live:.0f}"
    return theirs / ours >= least_speedup and (most_memory is None or memory <= most_memory * live)


def checks_cost(run: Run) -> bool:
    """The medians of three runs each, taken in turn so that the card's warmth favours neither."""
    times = [run.numbers(step(run, "resnet9", *flags), "step_ms")[0] for flags in 3 * [[], ["--no-checks"]]]
    checked, unchecked = statistics.median(times[0::2]), statistics.median(times[1::2])
    cost = checked / unchecked - 1
    run.figure = f"{cost:+.1%} ({checked:.3f} ms against {unchecked:.3f})"
    return cost < MAX_CHECKS_COST


def workload(run: Run) -> bool:
    """The step times are only reported."""
    arguments, keys = [run.name, "cuda", "full"], ["first_loss", "last_loss", "step_ms"]
    describe = "loss {:.3f} to {:.3f}, {:.2f} ms".format
    ours: list[float] = run.result([*run.suite("kernels"), f"{KERNELS}.WorkloadStep", *arguments], *keys)
    run.figure = describe(*ours)
    if run.host.python is None:
        run.figure += " (PyTorch not run: give --python)"
    else:
        theirs = run.result([run.host.python, run.host.root / "bench/workload_step.py", *arguments], *keys)
        run.figure += f" (PyTorch {describe(*theirs)})"
    return ours[1] < ours[0]


def train(run: Run, options: str) -> Command:
    return run.ringfire("train", "--data", run.host.cifar10_folder(), *options.split())


def accuracy(model: str, epochs: int, rate: float, least: float, run: Run) -> bool:
    options = f"--model {model} --recipe one-cycle --epochs {epochs} --batch-size {BATCH_SIZE} --learning-rate {rate}"
    [reached] = run.numbers(train(run, options), "test_accuracy")
    run.figure = f"{reached:.4f}"
    return reached >= least


def low_rank(run: Run) -> bool:
    """One worker gives the result of many."""
    means = []
    for compression in ("none", "low-rank:4"):
        options = f"--model resnet9 --recipe one-cycle --epochs 10 --compression {compression} --seed"
        means.append(
            statistics.mean(run.numbers(train(run, f"{options} {seed}"), "test_accuracy")[0] for seed in (0, 1))
        )
        run.figure = " against ".join(f"{mean:.4f}" for mean in reversed(means))
    return means[1] >= means[0] - MAX_LOW_RANK_LOSS


def fit(options: str, least_accuracy: float, run: Run) -> bool:
    """A ResNet-9 fit in Spark, beside the rate of `ringfire bench step`."""
    command = train(run, f"--model resnet9 --recipe one-cycle {options}")
    reached, rows, epochs, seconds = run.numbers(command, "test_accuracy", "rows", "epochs", "train_seconds")
    rate = rows * epochs / seconds
    run.figure = f"{reached:.4f} at {rate:.0f} rows/s"
    bench_step = run.ringfire("bench", "step", "--model", "resnet9", "--batch-size", BATCH_SIZE)
    [bench] = run.numbers(bench_step, "samples_per_s")
    run.figure += f", {rate / bench:.1%} of {bench:.0f}"
    return reached >= least_accuracy and rate >= MIN_FIT_RATE * bench


def speednet(run: Run) -> bool:
    runs: list[list[float]] = []
    for seed in range(5):
        command = train(run, f"--model speednet --recipe fast --seed {seed}")
        runs.append(run.numbers(command, "test_accuracy", "run_seconds"))
        reached, seconds = (statistics.mean(figures[column] for figures in runs) for column in range(2))
        run.figure = f"{reached:.4f} in {seconds:.2f} s, the mean of {len(runs)}"
    return reached >= MIN_SPEEDNET_ACCURACY and seconds <= MAX_SPEEDNET_SECONDS


def speednet_cold(run: Run) -> bool:
    """The driver's, the JVM's and Ringfire's caches are pointed at an empty folder; the page cache stays."""
    java, *arguments = train(run, "--model speednet --recipe fast --seed 0")
    empty = run.scratch / "home"
    empty.mkdir()
    run.variables |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "CUDA_CACHE_PATH"], str(empty))
    begin = time.monotonic()
    [reached] = run.numbers([java, f"-Duser.home={empty}", *arguments], "test_accuracy")
    seconds = time.monotonic() - begin
    run.figure = f"{seconds:.1f} s, to {reached:.4f}"
    return seconds <= MAX_COLD_SECONDS


@dataclass(frozen=True)
class Check:
    measure: Callable[[Run], bool]
    target: str
    # The limit for each of its commands.
    seconds: float
    needs: tuple[Need, ...] = ()


CARD = (Need.REAL_CARD,)
WITH_PEERS = (Need.PEERS, *CARD)
WITH_CIFAR10 = (Need.SPARK, Need.CIFAR10, *CARD)
WITH_SANITIZER = (Need.SANITIZER, *CARD)
FIT_RATE = f">= {MIN_FIT_RATE:.0%} of the benchmark's rows/s"


def against_compiled(model: str, speedup: float, memory: float | None = None) -> Check:
    target = f">= {speedup}x compiled PyTorch" + (f", in <= {memory}x its memory" if memory else "")
    return Check(partial(compiled, model, speedup, memory), target, 900, WITH_PEERS)


def reaching(model: str, epochs: int, rate: float, least: float) -> Check:
    return Check(partial(accuracy, model, epochs, rate, least), f"test_accuracy >= {least}", 600, WITH_CIFAR10)


PROBE = "probe"
# In the order of risk: a row comes before those that mean little if it fails.
CHECKS = {
    PROBE: Check(probe, "the card opens and passes the self-test, twice", 120),
    **dict.fromkeys(CONTRACTS, Check(contract, "all tests pass", 300)),
    "speed": Check(speed, f">= {MIN_SPEEDUP}x PyTorch eager", 300, WITH_PEERS),
    "compiled-resnet9": against_compiled("resnet9", 1.2, 0.8),
    "spark-fit": Check(
        partial(system_test, "GpuFitTest"), "a fit and its scores agree with the CPU", 300, (Need.SPARK,)
    ),
    "shared-gpu": Check(
        partial(system_test, "SharedGpuTest"), "replicas and stages share the card", 600, (Need.SPARK, *CARD)
    ),
    "main-job": Check(
        partial(fit, "", MIN_ACCURACY), f"test_accuracy >= {MIN_ACCURACY}, {FIT_RATE}", 600, WITH_CIFAR10
    ),
    "accuracy": reaching("resnet9", 24, 0.4, MIN_ACCURACY),
    "speednet": Check(speednet, f"5 seeds: >= {MIN_SPEEDNET_ACCURACY} in {MAX_SPEEDNET_SECONDS} s", 300, WITH_CIFAR10),
    "mobilenetv2-accuracy": reaching("mobilenetv2", 10, 0.2, MIN_MOBILENET_ACCURACY),
    "low-rank": Check(low_rank, f"2 seeds: within {MAX_LOW_RANK_LOSS} of whole gradients", 300, WITH_CIFAR10),
    "compiled-resnet18-cifar": against_compiled("resnet18-cifar", 1.2, 0.8),
    "compiled-mobilenetv2": against_compiled("mobilenetv2", 1.0),
    "compiled-lenet": against_compiled("lenet", 1.0),
    "speednet-cold": Check(speednet_cold, f"the whole command in {MAX_COLD_SECONDS} s", 300, WITH_CIFAR10),
    "fit-rate": Check(partial(fit, f"--epochs 8 --batch-size {BATCH_SIZE}", 0), FIT_RATE, 300, WITH_CIFAR10),
    "checks-cost": Check(checks_cost, f"< {MAX_CHECKS_COST:.0%} over --no-checks", 300, CARD),
    **dict.fromkeys(WORKLOADS, Check(workload, "20 steps on one batch lower the loss", 600, CARD)),
    "pretrained": Check(
        partial(system_test, "GpuPretrainedTest"), "fine-tuning agrees with the CPU", 300, (Need.SPARK,)
    ),
    **{f"compiled-{model}": against_compiled(model, 1.0) for model in GENERAL},
    "rapids": Check(rapids, "a RAPIDS query feeds a fit", 600, (Need.SPARK, Need.RAPIDS, *CARD)),
    "suite": Check(suite, "all gpu tests pass", 1500, CARD),
    "memcheck": Check(partial(sanitized, "memcheck", list(CONTRACTS.values())), "no findings", 1800, WITH_SANITIZER),
    "racecheck": Check(partial(sanitized, "racecheck", [SHARED_MEMORY_TESTS]), "no findings", 600, WITH_SANITIZER),
}
