package io.ringfire.internal.datasets;

import java.io.Serializable;

/** The least and greatest value of an integer label column. */
public record LabelRange(int min, int max) implements Serializable {
    LabelRange union(LabelRange other) {
        return new LabelRange(Math.min(min, other.min), Math.max(max, other.max));
    }
}
