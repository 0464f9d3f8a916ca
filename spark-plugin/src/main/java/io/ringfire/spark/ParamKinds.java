package io.ringfire.spark;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.Params;
import org.jspecify.annotations.Nullable;

/**
 * Helps the stages declare their params. Spark tells params apart by owner and name alone, so a stage holds none in a
 * field, and an interface can declare them.
 */
final class ParamKinds {
    private ParamKinds() {}

    static Param<String> oneOf(Params owner, String name, String doc, List<String> values) {
        return new Param<>(
                owner.uid(), name, doc + "; one of " + values, ParamValidators.inArray(new ArrayList<>(values)));
    }

    /** Sets a param, and returns the stage. */
    @SuppressWarnings("TypeParameterUnusedInFormals") // See self.
    static <S, T> S with(Params stage, Param<T> param, T value) {
        stage.set(param, value);
        return self(stage);
    }

    /** The stages are sealed, and each names itself as the type that its setters return. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    static <S> S self(Params stage) {
        return (S) stage;
    }

    /** Null if unset or empty. */
    static @Nullable String optional(Params stage, Param<String> param) {
        return stage.isSet(param) && !stage.getOrDefault(param).isEmpty() ? stage.getOrDefault(param) : null;
    }
}
