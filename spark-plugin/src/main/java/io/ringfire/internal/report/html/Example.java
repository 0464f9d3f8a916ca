package io.ringfire.internal.report.html;

import io.ringfire.internal.data.InvalidRowException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A row as the network takes it, with its label. It lives and dies inside one task. */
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
