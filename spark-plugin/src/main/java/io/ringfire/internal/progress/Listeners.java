package io.ringfire.internal.progress;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.spark.TrainingListener;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** An estimator's listeners. Serializing them leaves none. */
public final class Listeners implements Serializable {
    private static final long serialVersionUID = 1L;

    public static final Listeners NONE = new Listeners();

    private final transient List<TrainingListener> all;

    public Listeners(TrainingListener... all) {
        BadInputException.require(Arrays.stream(all).allMatch(Objects::nonNull), "a listener is null");
        this.all = List.of(all);
    }

    public TrainingListener[] toArray() {
        return all.toArray(TrainingListener[]::new);
    }

    public Subscribers subscribers(Map<String, String> params) {
        return new Subscribers(new FitListener() {}, all, params);
    }

    private Object readResolve() {
        return NONE;
    }
}
