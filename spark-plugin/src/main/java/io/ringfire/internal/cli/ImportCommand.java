package io.ringfire.internal.cli;

import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FeatureHints;
import io.ringfire.internal.data.FolderWriter;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.ImageNet;
import io.ringfire.internal.datasets.Resize;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.training.WeightImport;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "import", description = "Makes a classifier of weights that were trained elsewhere, for predict.")
final class ImportCommand implements Callable<Integer> {
    @Mixin
    private NetworkOptions network = new NetworkOptions();

    @Mixin
    private WeightOptions weights = new WeightOptions();

    @Mixin
    private ShapeOptions shapes = new ShapeOptions();

    @Option(names = "--classes", paramLabel = "N", description = "Their number, if they have no --labels.")
    private @Nullable Integer classes;

    @Option(
            names = "--resize",
            paramLabel = "stretch|crop|none",
            description = "For images of another size. Default: stretch.")
    private @Nullable String resize;

    @Option(names = "--crop-size", paramLabel = "N", description = "The network takes the centre square of this side.")
    private @Nullable Integer cropSize;

    @Option(
            names = "--scaling",
            paramLabel = "imagenet|symmetric|none",
            description = "What the weights were trained with.")
    private @Nullable String scaling;

    @Option(
            names = "--out",
            required = true,
            paramLabel = "DIR",
            description = "A folder that is empty or does not exist.")
    private String out = "";

    @Override
    public Integer call() {
        Logs.start();
        Logs.discard();
        DataOptions.requireOneOf("--resize", resize, FrameColumns.RESIZES);
        Configuration hadoop = SparkInternals.hadoop(new SparkConf());
        Folder folder = Folder.at(hadoop, out);
        FolderWriter.requireFree(folder);
        Graph graph = network.graph("lenet", hadoop);
        TrainedModel model = new WeightImport(
                        classes == null ? graph : graph.withClasses(classes),
                        weights.sources(),
                        shapes.labels(),
                        shapes.imageSteps(
                                resize == null ? null : FeatureHints.named(Resize.class, resize), null, cropSize),
                        scaling == null && shapes.isImageNet() ? ImageNet.SCALING_NAME : scaling)
                .model(hadoop);
        model.write(folder);
        return Console.result(new TreeMap<>(Map.of(
                "out",
                folder.toString(),
                "classes",
                model.spec().classes().size(),
                "tensors",
                model.weights().tensors().size())));
    }
}
