package io.ringfire.internal.planner.layout;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Scaling;
import java.io.Serializable;
import java.util.Collections;
import java.util.Map;

/** The loss that training minimises, and the two metrics that are reported with it. */
public sealed interface Objective extends Serializable {
    /** The type of a stored label. */
    DataType labelType();

    /** The numbers in one label. */
    int labelWidth();

    /** The figures by name, from the means over rows of the two terms that a plan sums. */
    Map<String, Double> metrics(double first, double second);

    /**
     * Cross-entropy against a class index. Its terms are 1 where the label is the best guess, and where it is among the
     * best {@code topK}.
     *
     * @param topK 0 for no such figure
     */
    record Classes(double labelSmoothing, int topK) implements Objective {
        public static final String ACCURACY = "accuracy";

        public Classes {
            require(
                    labelSmoothing >= 0 && labelSmoothing <= 1,
                    "label smoothing must be from 0 to 1, not %s",
                    labelSmoothing);
            require(topK >= 0, "the k of top-k accuracy must be 0, for none, or more, not %d", topK);
        }

        @Override
        public DataType labelType() {
            return DataType.I32;
        }

        @Override
        public int labelWidth() {
            return 1;
        }

        @Override
        public Map<String, Double> metrics(double first, double second) {
            return topK == 0 ? Map.of(ACCURACY, first) : Map.of(ACCURACY, first, "top" + topK + "_" + ACCURACY, second);
        }
    }

    /**
     * PyTorch's {@code MSELoss} or {@code HuberLoss} against standardised labels. Its terms are the squared and the
     * absolute error, in the labels' own units.
     *
     * @param huberDelta the error, in standardised units, beyond which the loss is linear; 0 for the squared loss
     */
    record Numbers(double huberDelta, Scaling labels) implements Objective {
        public Numbers {
            require(
                    huberDelta >= 0 && Double.isFinite(huberDelta),
                    "the Huber loss's delta must be above 0, not %s",
                    huberDelta);
        }

        @Override
        public DataType labelType() {
            return DataType.F32;
        }

        @Override
        public int labelWidth() {
            return labels.mean().size();
        }

        /** A plan sums errors in this unit, so that their squares fit fp32 whatever the labels' size. */
        public double unit() {
            return Collections.max(labels.deviation());
        }

        @Override
        public Map<String, Double> metrics(double first, double second) {
            return Map.of("rmse", unit() * Math.sqrt(first), "mae", unit() * second);
        }
    }
}
