package io.ringfire.internal.compat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function2;
import scala.Tuple2;

/**
 * Moves Ringfire's own classes between tasks as plain bytes. Spark's serializer may be Kryo, which cannot write records,
 * and under {@code spark.kryo.registrationRequired} refuses all that the user has not registered.
 */
public final class Tasks {
    private Tasks() {}

    /** One task for each number below {@code count}. */
    public static JavaRDD<Integer> numbered(SparkContext context, int count) {
        return JavaSparkContext.fromSparkContext(context)
                .parallelize(List.of(), count)
                .mapPartitionsWithIndex((index, none) -> List.of(index).iterator(), true);
    }

    /** In the order of the partitions. */
    public static <T> List<T> collect(JavaRDD<T> values) {
        return values.map(Tasks::encode).collect().stream()
                .map(Tasks::<T>decode)
                .toList();
    }

    /** Combines the values on the driver, as they arrive. */
    public static <T> T fold(JavaRDD<T> values, T zero, Function2<T, T, T> plus) {
        return decode(values.map(Tasks::encode).fold(encode(zero), encoded(plus)));
    }

    /** Combines the values on the executors, so that the driver receives only one. */
    public static <T> T reduceOnExecutors(JavaRDD<T> values, Function2<T, T, T> plus) {
        return decode(values.mapToPair(value -> new Tuple2<>(0, encode(value)))
                .reduceByKey(encoded(plus), 1)
                .values()
                .first());
    }

    private static <T> Function2<byte[], byte[], byte[]> encoded(Function2<T, T, T> plus) {
        return (a, b) -> encode(plus.call(decode(a), decode(b)));
    }

    private static byte[] encode(Object value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Each caller decodes what it has encoded.
    private static <T> T decode(byte[] bytes) {
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
            return (T) in.readObject();
        } catch (IOException | ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }
}
