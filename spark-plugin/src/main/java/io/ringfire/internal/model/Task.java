package io.ringfire.internal.model;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.graph.Shape;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a model's output means, and the loss that it was trained with. */
public sealed interface Task extends Serializable {
    /** The output is a logit for each class. */
    record Classification(List<String> classes, double labelSmoothing) implements Task {
        public Classification {
            classes = List.copyOf(classes);
        }
    }

    /** The output is a logit for each class, of which a row may have any number. */
    record Multilabel(List<String> classes, double labelSmoothing) implements Task {
        public Multilabel {
            classes = List.copyOf(classes);
        }
    }

    /**
     * The output is a logit for each class at each pixel. Classes are named by their levels in a mask.
     *
     * @param ignored the level of the pixels that do not count, if any
     */
    record Segmentation(
            List<String> classes,
            double labelSmoothing,
            @Nullable Integer ignored) implements Task {
        public Segmentation {
            classes = List.copyOf(classes);
        }
    }

    /**
     * The output is the label, standardised.
     *
     * @param labelShape with no axis for a single number
     * @param huberDelta 0 for the squared loss
     */
    record Regression(Shape labelShape, double huberDelta, Scaling labels) implements Task {
        public Regression {
            require(
                    labelShape.rank() <= 1 && labels.mean().size() == labelShape.elements(),
                    "a label is a number or a vector, with a mean for each value; this has the shape %s and %d means",
                    labelShape,
                    labels.mean().size());
        }

        @Override
        public int outputs() {
            return labelShape.elements();
        }

        public boolean isScalar() {
            return labelShape.rank() == 0;
        }

        /** The network's output in the label's own units. */
        public double[] inUnits(double[] output) {
            return IntStream.range(0, output.length)
                    .mapToDouble(i -> output[i] * labels.deviation().get(i)
                            + labels.mean().get(i))
                    .toArray();
        }
    }

    /** A regressor has none. */
    default List<String> classes() {
        return List.of();
    }

    default double labelSmoothing() {
        return 0;
    }

    /** The size of the first axis of the network's output. */
    default int outputs() {
        return classes().size();
    }
}
