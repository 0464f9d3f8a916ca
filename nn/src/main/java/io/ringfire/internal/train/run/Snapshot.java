package io.ringfire.internal.train.run;

import io.ringfire.internal.weights.Weights;
import java.io.Serializable;

/**
 * The complete state from which a run can resume, on any number of workers.
 *
 * @param optimizer its states; with none it starts from rest
 * @param best the weights after the best epoch so far, if the run keeps them
 */
public record Snapshot(Weights weights, Weights optimizer, Weights best, Progress progress) implements Serializable {
    public static Snapshot startingFrom(Weights weights) {
        return new Snapshot(weights, Weights.NONE, Weights.NONE, Progress.START);
    }

    /** The weights that the run would yield if it ended here. */
    public Weights result() {
        return best.tensors().isEmpty() ? weights : best;
    }
}
