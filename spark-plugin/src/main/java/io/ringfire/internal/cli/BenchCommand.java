package io.ringfire.internal.cli;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.cluster.Device;
import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.cluster.Devices;
import io.ringfire.internal.cluster.LoopbackRanks;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.graph.Cuts;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.ring.AllReduceBenchmark;
import io.ringfire.internal.ring.Ring;
import io.ringfire.internal.train.StepBenchmark;
import io.ringfire.internal.train.run.Compression;
import io.ringfire.internal.train.run.Execution;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.TrainingSpec;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "bench",
        description = "Times a training step or an all-reduce, in this process.",
        subcommands = {BenchCommand.Step.class, BenchCommand.AllReduce.class})
final class BenchCommand {
    private BenchCommand() {}

    static final class WarmUp {
        @Option(
                names = "--warm-up",
                paramLabel = "SECONDS",
                description =
                        "Untimed work first, while the JIT compiler still competes for the cores. Default: 10; on a GPU, 2.")
        private @Nullable Integer seconds;

        Duration on(boolean gpu) {
            if (seconds == null) {
                return StepBenchmark.usualWarmUp(gpu);
            }
            require(seconds >= 0, "--warm-up must be 0 or more seconds, not %d", seconds);
            return Duration.ofSeconds(seconds);
        }
    }

    @Command(
            name = "step",
            description =
                    "Times a whole step: gathering, augmentation, gradients, checks and Nesterov SGD. U-Nets and transformers take AdamW.")
    static final class Step implements Callable<Integer> {
        @Option(
                names = "--model",
                required = true,
                paramLabel = "NAME|FILE.json",
                description = "The network; unless it says otherwise, on 3 x 32 x 32 images of 10 classes.")
        private String model = "";

        @Option(names = "--batch-size", paramLabel = "N", description = "Default: 512.")
        private int batchSize = 512;

        @Option(
                names = "--length",
                paramLabel = "N",
                description = "The tokens in a row, or the side of a segmenter's images. Default: 128.")
        private int length = StepBenchmark.USUAL_LENGTH;

        @Option(
                names = "--workers",
                paramLabel = "N",
                description =
                        "Threads of this process that share its device and, unless --conf turns that off, memory. Default: one for each stage.")
        private @Nullable Integer workers;

        @Option(
                names = "--stages",
                paramLabel = "N",
                description = "The parts into which the network is cut. Default: 1.")
        private int stages = 1;

        @Option(names = "--micro-batches", paramLabel = "N", description = "Default: as in training.")
        private int microBatches;

        @Option(names = "--norm-group-size", paramLabel = "N", description = "Default: the whole batch.")
        private int normGroupSize;

        @Option(
                names = "--link-gbits",
                paramLabel = "X",
                description = "Holds each sum of gradients back for as long as a link of that many Gbit/s would take.")
        private double linkGbits;

        @Option(
                names = "--compression",
                paramLabel = "none|bf16|low-rank:RANK",
                description = "From the first step on. Default: none.")
        private String compression = "none";

        @Option(names = "--tune", description = "Times cuDNN's engines first, and takes the fastest.")
        private boolean tune;

        @Option(
                names = "--no-checks",
                description = "Leaves out the search for NaN, to show what it costs. Training always has it.")
        private boolean unchecked;

        @Mixin
        private WarmUp warmUp = new WarmUp();

        @Mixin
        private DeviceOptions deviceOptions = new DeviceOptions();

        @Option(names = "--conf", paramLabel = "KEY=VALUE", description = "A Ringfire setting; may be repeated.")
        private Map<String, String> properties = new LinkedHashMap<>();

        @Override
        public Integer call() {
            Logs.start();
            Logs.discard();
            Settings settings = Settings.of(properties);
            DeviceRequest request = deviceOptions.request();
            DeviceRequest.Choice choice =
                    request.choose(List.of(Devices.offer(request, "this machine", settings)), false);
            Device device = choice.devices().get(0);
            Graph graph = StepBenchmark.complete(SourceFinder.network(model, new Configuration()), length);
            Execution usual =
                    settings.execution(Cuts.of(graph, stages, List.of()).cuts());
            Execution execution = new Execution(
                    usual.cuts(), usual.tune() || tune, usual.planning().withChecks(!unchecked));
            TrainingSpec.Batching batching = new TrainingSpec.Batching(batchSize, microBatches, normGroupSize, false);
            int ranks = workers == null ? stages : workers;
            require(ranks >= 1, "the number of workers must be 1 or more, not %d", ranks);
            require(linkGbits >= 0, "--link-gbits must be above 0, not %s", linkGbits);
            int threads = settings.get(Settings.CPU_THREADS) > 0
                    ? settings.get(Settings.CPU_THREADS)
                    : Math.max(1, Runtime.getRuntime().availableProcessors() / ranks);
            Compression compressing = Compression.parse(compression, 0);
            boolean shared = settings.get(Settings.SHARED_MEMORY) && Ring.hostHasSharedMemory();
            if (ranks > 1) {
                Console.say("Gradients are summed " + (shared ? "in shared memory" : "over TCP"));
            }
            Duration untimed = warmUp.on(device.kind().equals("cuda"));
            List<StepBenchmark.Result> results = LoopbackRanks.run(ranks, shared, 1e9 * linkGbits, collectives -> {
                try (Backend backend = Devices.open(device, threads, settings)) {
                    if (collectives.rank() == 0) {
                        Console.say("Timing on " + backend.description() + choice.note());
                    }
                    return StepBenchmark.run(
                            graph,
                            batching,
                            compressing,
                            execution,
                            new RankContext(backend, device.precision(), collectives, RankControl.NONE),
                            untimed);
                }
            });
            return Console.result(fields(device, results));
        }

        private Map<String, Object> fields(Device device, List<StepBenchmark.Result> ranks) {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("model", model);
            fields.put("batch_size", batchSize);
            fields.put("workers", ranks.size());
            fields.put("device", device.kind());
            fields.put("precision", device.precisionName());
            fields.putAll(StepBenchmark.figures(ranks, batchSize));
            return fields;
        }
    }

    @Command(
            name = "allreduce",
            description = "Times an fp32 all-reduce between threads of this process, with checksums.")
    static final class AllReduce implements Callable<Integer> {
        @Option(names = "--workers", paramLabel = "N", description = "Default: 2.")
        private int workers = 2;

        @Option(
                names = "--bytes",
                paramLabel = "N",
                description = "A multiple of 4. Default: 25165824, which is 24 MiB.")
        private int bytes = 24 << 20;

        @Option(names = "--link", paramLabel = "tcp|shared-memory", description = "Default: tcp, over loopback.")
        private String link = "tcp";

        @Mixin
        private WarmUp warmUp = new WarmUp();

        @Override
        public Integer call() {
            require(workers >= 1, "the number of workers must be 1 or more, not %d", workers);
            require(bytes > 0 && bytes % 4 == 0, "--bytes must be a multiple of 4 above 0, not %d", bytes);
            require(link.matches("tcp|shared-memory"), "--link must be tcp or shared-memory, not '%s'", link);
            Logs.start();
            Logs.discard();
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("workers", workers);
            fields.put("bytes", bytes);
            fields.put("link", link);
            fields.put(
                    "ms",
                    StepBenchmark.rounded(
                            AllReduceBenchmark.medianMillis(workers, bytes, !link.equals("tcp"), warmUp.on(false))));
            return Console.result(fields);
        }
    }
}
