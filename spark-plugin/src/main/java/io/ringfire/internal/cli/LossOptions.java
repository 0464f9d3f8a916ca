package io.ringfire.internal.cli;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.data.Labels;
import io.ringfire.internal.train.run.Stopping;
import io.ringfire.internal.training.LossChoice;
import io.ringfire.nn.Loss;
import io.ringfire.nn.Recipe;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say what is minimised, and which epoch is the best. */
final class LossOptions {
    @Option(
            names = "--label-smoothing",
            paramLabel = "X",
            description = "The share of each target that is spread over all classes. Default: the recipe's.")
    private @Nullable Double labelSmoothing;

    @Option(
            names = "--top-k",
            paramLabel = "K",
            description = "Also reports how often the label is among the K best guesses.")
    private int topK;

    @Option(names = "--loss", paramLabel = "squared|huber", description = "For a regression. Default: squared.")
    private @Nullable String loss;

    @Option(
            names = "--custom-loss",
            paramLabel = "FILE.json",
            description = "A loss as JSON, from Loss.toJson, in place of the task's own.")
    private @Nullable String customLoss;

    @Option(
            names = "--huber-delta",
            paramLabel = "X",
            description = "The error, in deviations of the label, beyond which the Huber loss is linear. Default: 1.")
    private @Nullable Double huberDelta;

    @Option(
            names = "--label-scaling",
            paramLabel = "auto|standard|none",
            description =
                    "Whether a regression's labels are standardised. Default: auto, which does unless the last layer is bounded.")
    private @Nullable String labelScaling;

    @Option(
            names = "--patience",
            paramLabel = "N",
            description =
                    "Stops after that many epochs without a new best on the validation data. Default: never; with the recipe table, 30.")
    private int patience;

    @Option(
            names = "--keep-best",
            negatable = true,
            description = "Whether the model has the best epoch's weights. Default: yes with --patience.")
    private @Nullable Boolean keepBest;

    @Option(
            names = "--best-metric",
            paramLabel = "NAME",
            description =
                    "What makes an epoch the best: loss; accuracy, topK_accuracy, auc, f1 or mean_iou; rmse or mae. Default: loss; for a classifier with the recipe table, auc.")
    private String bestMetric = Stopping.LOSS;

    LossChoice loss(Labels labels, Recipe recipe, Configuration hadoop) {
        boolean regression = labels.numeric();
        require(regression || loss == null, "--loss needs --task regression");
        require(regression || labelScaling == null, "--label-scaling needs --task regression");
        require(huberDelta == null || LossChoice.HUBER.equals(loss), "--huber-delta needs --loss huber");
        require(
                !regression || (requireNonNullElse(labelSmoothing, 0.0) == 0 && topK == 0),
                "--label-smoothing and --top-k do not suit a regression");
        require(topK == 0 || labels.kind() == Labels.Kind.CLASS, "--top-k needs --task classification");
        double smoothing = requireNonNullElse(labelSmoothing, recipe.labelSmoothing());
        LossChoice usual = switch (labels.kind()) {
            case CLASS -> LossChoice.crossEntropy(smoothing, topK);
            case NUMBERS ->
                LossChoice.regression(
                        requireNonNullElse(loss, LossChoice.SQUARED),
                        requireNonNullElse(huberDelta, LossChoice.USUAL_DELTA),
                        requireNonNullElse(labelScaling, LossChoice.AUTO));
            case CLASS_SET -> LossChoice.multilabel(smoothing);
            case MASK -> LossChoice.segmentation(smoothing, labels.ignored());
        };
        Folder file = customLoss == null ? null : Folder.at(hadoop, customLoss);
        return usual.replacedBy(
                file == null
                        ? null
                        : Loss.fromJson(file.parent().readText(file.path().getName())));
    }

    /** The recipe stands in for flags that are not {@code given}. */
    Stopping stopping(Recipe recipe, Labels labels, Predicate<String> given) {
        int epochs = given.test("--patience") ? patience : recipe.patience();
        String metric = given.test("--best-metric")
                ? bestMetric
                : Stopping.usualMetric(recipe, labels.kind() == Labels.Kind.CLASS);
        return new Stopping(metric, epochs, requireNonNullElse(keepBest, epochs > 0));
    }
}
