package io.ringfire.internal.training;

import io.ringfire.internal.progress.ProgressDispatcher;
import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.cluster.Cluster;
import io.ringfire.internal.cluster.Device;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.cuda.CudaBackend;
import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.data.Inputs;
import io.ringfire.internal.data.RowSet;
import io.ringfire.internal.data.StagingFolder;
import io.ringfire.internal.datasets.Split;
import io.ringfire.internal.graph.Cuts;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Stages;
import io.ringfire.internal.model.Checkpoints;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.RunIdentity;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.progress.Subscribers;
import io.ringfire.internal.progress.RunRecord;
import io.ringfire.internal.train.MemoryFootprint;
import io.ringfire.internal.train.run.Progress;
import io.ringfire.internal.train.run.TrainingSpec;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One fit, on the driver. Constructing it makes every check that needs no Spark job. */
public final class Fit {
    private static final Logger LOG = LoggerFactory.getLogger(Fit.class);

    /** The checkpoint folders that fits in this JVM are using. */
    private static final Set<String> IN_USE = ConcurrentHashMap.newKeySet();

    /** A trained model, and how it came to be. */
    public record Result(
            TrainedModel model, Progress progress, double runSeconds, int workers, Device device, RunRecord run) {}

    private final FitOptions options;
    private final Map<String, RowSet> splits;
    private final RowSet train;
    private final ResolvedNetwork network;
    private final Stages stages;
    private final StartingWeights initial;
    private final ScalingChooser scalings;

    /** {@code splits} holds "train", and any sets to score after each epoch. */
    public Fit(FitOptions options, Map<String, RowSet> splits, Configuration hadoop) {
        this.options = options;
        this.splits = splits;
        train = requireNonNull(splits.get(Split.TRAIN));
        network = ResolvedNetwork.of(options, train);
        stages = Cuts.of(
                network.graph(), options.cutting().stages(), options.cutting().after());
        unscaledSpec().placement(0, options.workers(), stages.count());
        splits.forEach(this::requireLikeTraining);
        options.learning().stopping().requireData(splits.keySet());
        initial = StartingWeights.of(
                options.start(), network, options.learning().seed(), hadoop);
        scalings = new ScalingChooser(options.learning().scaling(), initial.earlier());
        scalings.requireFit(network.graph(), train.layout());
    }

    public Map<String, RowSet> splits() {
        return splits;
    }

    private void requireLikeTraining(String name, RowSet rows) {
        Map<String, Shape> own = Inputs.shapes(network.graph(), rows.layout());
        Map<String, Shape> trained = Inputs.shapes(network.graph(), train.layout());
        require(
                own.equals(trained),
                "the %s data has rows of %s, but the training data of %s",
                name,
                own.values(),
                trained.values());
        require(
                rows.classNames().equals(train.classNames()),
                "the %s data has other classes than the training data: %d of them against %d",
                name,
                rows.classNames().size(),
                train.classNames().size());
        require(
                labelType(rows).equals(labelType(train)),
                "the %s data has labels of %s, but the training data of %s",
                name,
                labelType(rows),
                labelType(train));
    }

    private static String labelType(RowSet rows) {
        return rows.layout()
                .label()
                .map(label -> label.type() + " " + label.shape())
                .orElse("nothing");
    }

    /** The checks of the cluster and of paths, which need no data and take no time. */
    public static void checkCluster(SparkSession spark, FitOptions options) {
        Settings settings = Settings.of(spark);
        Cluster.check(spark.sparkContext().getConf(), options.device(), options.workers());
        SparkInternals.transport(spark.sparkContext().applicationId(), settings);
        FitOptions.Checkpointing checkpointing = options.checkpointing();
        if (checkpointing != null) {
            Folder.at(SparkInternals.hadoop(spark).value(), checkpointing.folder())
                    .requireWritable("choose another folder for checkpoints");
        }
    }

    public Result run(SparkSession spark, Subscribers subscribers) {
        checkCluster(spark, options);
        return ProgressDispatcher.over(spark, options, subscribers, dispatcher -> train(spark, dispatcher));
    }

    private Result train(SparkSession spark, ProgressDispatcher dispatcher) {
        Settings settings = Settings.of(spark);
        Cluster.checkMemory(
                spark.sparkContext().getConf(),
                options.device(),
                options.workers(),
                () -> cpuWorkerBytes(settings),
                this::gpuWorkerBytes);
        SparkInternals.transport(spark.sparkContext().applicationId(), settings)
                .cipherWarning()
                .ifPresent(LOG::warn);
        try (Resources resources = new Resources()) {
            Folder checkpoints = reserveCheckpoints(spark, resources);
            StagingFolder staging = resources.own(new StagingFolder(spark, settings));
            Map<String, FolderSplit> staged = new TreeMap<>();
            splits.forEach((name, rows) -> staged.put(name, staging.stage(name, rows)));
            staged.forEach(Fit::requireSomeWeight);
            RunSpec run = describe(requireNonNull(staged.remove(Split.TRAIN)), staged);
            if (!initial.note().isEmpty()) {
                LOG.info("{}", initial.note());
            }
            return new Attempts(
                            spark,
                            settings,
                            options,
                            run,
                            checkpoints == null ? null : new Checkpoints(checkpoints, run.identity()),
                            dispatcher)
                    .run(initial.weights());
        }
    }

    private static void requireSomeWeight(String name, FolderSplit rows) {
        rows.layout()
                .weight()
                .ifPresent(weight -> require(
                        rows.split().statistics(weight.name()).means().get(0) != 0,
                        "every row of the %s data has the weight 0",
                        name));
    }

    private RunSpec describe(FolderSplit rows, Map<String, FolderSplit> heldOut) {
        Graph graph = network.graph();
        Task task = scalings.withLabels(network.task(), rows, options.start().newHead());
        TrainingSpec spec = options.learning().spec(graph, task, scalings.ofInputs(graph, rows));
        FolderSplit validation = heldOut.get(Split.VALIDATION);
        return new RunSpec(
                spec,
                new ModelSpec(graph, task, spec.scaling(), Inputs.rules(graph, rows.layout()), network.uncropped()),
                RunIdentity.of(spec, rows.split().fingerprint())
                        .with(
                                initial.digest(),
                                validation == null ? null : validation.split().fingerprint()),
                rows,
                heldOut,
                stages.cuts(),
                options.checkpointing());
    }

    private @Nullable Folder reserveCheckpoints(SparkSession spark, Resources resources) {
        FitOptions.Checkpointing checkpointing = options.checkpointing();
        if (checkpointing == null) {
            return null;
        }
        Folder folder = Folder.at(SparkInternals.hadoop(spark).value(), checkpointing.folder());
        require(
                IN_USE.add(folder.toString()),
                "another fit is writing checkpoints to %s; give each fit a run id of its own, or none",
                folder);
        resources.own(() -> IN_USE.remove(folder.toString()));
        return folder;
    }

    /** What a worker on the CPU holds outside the heap: its plan, and its share of the rows unless it streams them. */
    private long cpuWorkerBytes(Settings settings) {
        int replicas = options.workers() / stages.count();
        long plan = new MemoryFootprint(unscaledSpec(), Precision.FP32, 1).bytes(stages, replicas);
        long rows = splits.values().stream()
                .mapToLong(split -> split.rows() * split.layout().width())
                .sum();
        long share = rows / replicas;
        return plan + (share <= settings.get(Settings.DATA_MEMORY).orElse(Long.MAX_VALUE) ? share : 0);
    }

    /** What a worker on a GPU pins on the host. No precision exchanges more bytes than fp32. */
    private long gpuWorkerBytes() {
        return new MemoryFootprint(unscaledSpec(), Precision.FP32, 1)
                .plans(stages, options.workers() / stages.count())
                .mapToLong(CudaBackend::pinnedBytes)
                .max()
                .orElseThrow();
    }

    private TrainingSpec unscaledSpec() {
        return options.learning().spec(network.graph(), network.task(), Map.of());
    }
}
