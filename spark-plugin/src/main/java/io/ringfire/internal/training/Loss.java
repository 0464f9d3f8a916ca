package io.ringfire.internal.training;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.model.Task;
import io.ringfire.internal.planner.layout.Objective;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The loss that a fit minimises. It also determines whether the fit is a classification or a regression.
 *
 * @param topK the k of a top-k accuracy to report; 0 for none
 * @param huberDelta in deviations of the label; 0 unless the loss is Huber's
 * @param labelScaling one of {@link #LABEL_SCALINGS}; null for a classifier
 */
public record Loss(
        String loss,
        double labelSmoothing,
        int topK,
        double huberDelta,
        @Nullable String labelScaling) {
    public static final String AUTO = "auto";
    public static final List<String> LABEL_SCALINGS = List.of(AUTO, "standard", "none");
    public static final String SQUARED = "squared";
    public static final String HUBER = "huber";
    public static final List<String> OF_REGRESSION = List.of(SQUARED, HUBER);
    public static final double USUAL_DELTA = 1;

    public static Loss crossEntropy(double labelSmoothing, int topK) {
        return new Loss("cross-entropy", labelSmoothing, topK, 0, null);
    }

    public static Loss regression(String loss, double huberDelta, String labelScaling) {
        require(
                LABEL_SCALINGS.contains(labelScaling),
                "the label scaling must be one of %s, not '%s'",
                LABEL_SCALINGS,
                labelScaling);
        require(OF_REGRESSION.contains(loss), "a regressor's loss must be one of %s, not '%s'", OF_REGRESSION, loss);
        require(huberDelta > 0, "the Huber loss's delta must be above 0, not %s", huberDelta);
        return new Loss(loss, 0, 0, loss.equals(HUBER) ? huberDelta : 0, labelScaling);
    }

    boolean isRegression() {
        return OF_REGRESSION.contains(loss);
    }

    Objective objective(Task task) {
        return task instanceof Task.Regression regression
                ? new Objective.Numbers(huberDelta, regression.labels())
                : new Objective.Classes(labelSmoothing, topK);
    }
}
