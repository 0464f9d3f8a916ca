package io.ringfire.spark;

import java.io.Serializable;
import java.util.function.Function;
import org.apache.spark.ml.param.Param;

/** A param whose value is saved as the JSON that it gives. Spark's own {@code Param} saves only strings and vectors. */
final class JsonParam<T> extends Param<T> {
    private static final long serialVersionUID = 1L;

    /** A function that can be serialized with the stage. */
    interface Codec<A, B> extends Function<A, B>, Serializable {}

    private final Codec<T, String> toJson;
    private final Codec<String, T> fromJson;

    JsonParam(String parent, String name, String doc, Codec<T, String> toJson, Codec<String, T> fromJson) {
        super(parent, name, doc);
        this.toJson = toJson;
        this.fromJson = fromJson;
    }

    @Override
    public String jsonEncode(T value) {
        return toJson.apply(value);
    }

    @Override
    public T jsonDecode(String json) {
        return fromJson.apply(json);
    }
}
