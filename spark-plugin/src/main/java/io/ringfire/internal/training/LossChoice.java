package io.ringfire.internal.training;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.data.Labels;
import io.ringfire.internal.data.MaskLabels;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.TableOp;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.ReplacedLoss;
import io.ringfire.nn.Loss;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The loss that a fit minimises. It also determines the task.
 *
 * @param topK the k of a top-k accuracy to report; 0 for none
 * @param huberDelta in deviations of the label; 0 unless the loss is Huber's
 * @param labelScaling one of {@link #LABEL_SCALINGS}; null for a classifier
 * @param ignoredLabel for masks, the level of the pixels that do not count
 * @param customLoss if given, it takes the place of the task's own
 */
public record LossChoice(
        String loss,
        double labelSmoothing,
        int topK,
        double huberDelta,
        @Nullable String labelScaling,
        @Nullable Integer ignoredLabel,
        @Nullable Loss customLoss) {
    private static final String BINARY = "binary-cross-entropy";
    private static final String PER_PIXEL = "pixel-cross-entropy";
    public static final String AUTO = "auto";
    public static final List<String> LABEL_SCALINGS = List.of(AUTO, "standard", "none");
    public static final String SQUARED = "squared";
    public static final String HUBER = "huber";
    public static final List<String> OF_REGRESSION = List.of(SQUARED, HUBER);
    public static final double USUAL_DELTA = 1;

    public static LossChoice crossEntropy(double labelSmoothing, int topK) {
        return new LossChoice("cross-entropy", labelSmoothing, topK, 0, null, null, null);
    }

    public static LossChoice multilabel(double labelSmoothing) {
        return new LossChoice(BINARY, labelSmoothing, 0, 0, null, null, null);
    }

    public static LossChoice segmentation(double labelSmoothing, @Nullable Integer ignoredLabel) {
        return new LossChoice(PER_PIXEL, labelSmoothing, 0, 0, null, ignoredLabel, null);
    }

    public static LossChoice regression(String loss, double huberDelta, String labelScaling) {
        require(
                LABEL_SCALINGS.contains(labelScaling),
                "the label scaling must be one of %s, not '%s'",
                LABEL_SCALINGS,
                labelScaling);
        require(OF_REGRESSION.contains(loss), "a regressor's loss must be one of %s, not '%s'", OF_REGRESSION, loss);
        require(huberDelta > 0, "the Huber loss's delta must be above 0, not %s", huberDelta);
        return new LossChoice(loss, 0, 0, loss.equals(HUBER) ? huberDelta : 0, labelScaling, null, null);
    }

    /** With a user's loss, unless that is null. */
    public LossChoice replacedBy(@Nullable Loss custom) {
        require(
                custom == null || (labelSmoothing == 0 && huberDelta == 0),
                "a custom loss takes neither label smoothing nor the Huber loss; write them into it, or set the smoothing to 0");
        return new LossChoice(loss, labelSmoothing, topK, huberDelta, labelScaling, ignoredLabel, custom);
    }

    Labels.Kind labels() {
        return switch (loss) {
            case BINARY -> Labels.Kind.CLASS_SET;
            case PER_PIXEL -> Labels.Kind.MASK;
            case SQUARED, HUBER -> Labels.Kind.NUMBERS;
            default -> Labels.Kind.CLASS;
        };
    }

    Objective objective(Task task, Graph graph) {
        Objective usual = switch (labels()) {
            case CLASS -> new Objective.Classes(labelSmoothing, topK);
            case NUMBERS -> new Objective.Numbers(huberDelta, ((Task.Regression) task).labels());
            case CLASS_SET -> new Objective.Multilabel(labelSmoothing);
            case MASK -> new Objective.Positions(labelSmoothing, MaskLabels.IGNORED);
        };
        Objective own = customLoss == null ? usual : new ReplacedLoss.Custom(usual, Internals.graph(customLoss));
        return TableOp.in(graph).isPresent() && graph.outputs().containsKey(Graph.MEMBERS)
                ? new ReplacedLoss.Ensemble(own)
                : own;
    }
}
