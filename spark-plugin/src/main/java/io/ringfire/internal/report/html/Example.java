package io.ringfire.internal.report.html;

import io.ringfire.internal.data.InvalidRowException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One preprocessed row with its label. It is used only inside the task that reads it. */
final class Example {
    final String name;
    final Map<String, byte[]> inputs;

    /** A class's index or a regressor's numbers; empty where there is no label that the model could have given. */
    final double[] truth;

    /** Why it has no inputs. */
    final @Nullable InvalidRowException problem;

    Example(String name, Map<String, byte[]> inputs, double[] truth, @Nullable InvalidRowException problem) {
        this.name = name;
        this.inputs = inputs;
        this.truth = truth;
        this.problem = problem;
    }
}
