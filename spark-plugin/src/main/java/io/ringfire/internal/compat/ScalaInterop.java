package io.ringfire.internal.compat;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.api.java.JavaRDD;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.PartialFunction;
import scala.collection.Iterator;
import scala.collection.JavaConverters;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;
import scala.runtime.BoxedUnit;

/** Scala interop, kept to what is binary compatible between Scala 2.12 and 2.13. */
public final class ScalaInterop {
    private ScalaInterop() {}

    public static <T> ClassTag<T> tag(Class<T> type) {
        return ClassTag$.MODULE$.apply(type);
    }

    /** The elements of a Scala collection, which is how a row holds an array. */
    public static List<@Nullable Object> toList(Object collection) {
        List<@Nullable Object> list = new ArrayList<>();
        Iterator<?> elements = ((scala.collection.Iterable<?>) collection).iterator();
        while (elements.hasNext()) {
            list.add(elements.next());
        }
        return list;
    }

    public static <T> Optional<T> toOptional(scala.Option<T> option) {
        return option.isDefined() ? Optional.of(option.get()) : Optional.empty();
    }

    /** The same partitions, as a stage whose tasks all start together. */
    public static <T> JavaRDD<T> asBarrier(JavaRDD<T> rdd) {
        return rdd.rdd()
                .barrier()
                .mapPartitions(new Unchanged<T>(), false, rdd.classTag())
                .toJavaRDD();
    }

    /** A function over a partition that can be sent to tasks. */
    public interface PartitionFunction extends UnaryOperator<java.util.Iterator<Object>>, Serializable {}

    public static Function1<Iterator<Object>, Iterator<Object>> overPartition(PartitionFunction function) {
        return new OverPartition(function);
    }

    /** A partial function that is defined everywhere. */
    public static PartialFunction<Object, BoxedUnit> total(Consumer<Object> action) {
        return new scala.runtime.AbstractPartialFunction<>() {
            @Override
            public boolean isDefinedAt(Object argument) {
                return true;
            }

            @Override
            public BoxedUnit apply(Object argument) {
                action.accept(argument);
                return BoxedUnit.UNIT;
            }
        };
    }

    /** Lazily, and with no buffer. */
    public static <A, B> java.util.Iterator<B> map(java.util.Iterator<A> elements, Function<A, B> change) {
        return new java.util.Iterator<>() {
            @Override
            public boolean hasNext() {
                return elements.hasNext();
            }

            @Override
            public B next() {
                return change.apply(elements.next());
            }
        };
    }

    private static final class OverPartition extends scala.runtime.AbstractFunction1<Iterator<Object>, Iterator<Object>>
            implements Serializable {
        private final PartitionFunction function;

        OverPartition(PartitionFunction function) {
            this.function = function;
        }

        @Override
        public Iterator<Object> apply(Iterator<Object> elements) {
            return JavaConverters.asScalaIterator(function.apply(JavaConverters.asJavaIterator(elements)));
        }
    }

    private static final class Unchanged<T> extends scala.runtime.AbstractFunction1<Iterator<T>, Iterator<T>>
            implements Serializable {
        @Override
        public Iterator<T> apply(Iterator<T> elements) {
            return elements;
        }
    }
}
