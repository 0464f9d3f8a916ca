package io.ringfire.internal.compat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.ConstructorUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import scala.Option;
import scala.PartialFunction;
import scala.collection.immutable.Nil$;
import scala.runtime.AbstractPartialFunction;

/**
 * Reads and builds Catalyst's trees. Whatever takes or returns a {@code Seq} has another signature in Scala 2.12 than in
 * 2.13, and is therefore called by name.
 */
public final class Catalyst {
    private Catalyst() {}

    /** Adds a rule that runs after all of Spark's own, unless the session has it already. */
    public static synchronized void addLastRule(SparkSession spark, Rule<LogicalPlan> rule) {
        Object methods = spark.sessionState().experimentalMethods();
        List<Object> rules = new ArrayList<>(list(methods, "extraOptimizations", Object.class));
        if (!rules.contains(rule)) {
            rules.add(rule);
            call(methods, "extraOptimizations_$eq", seq(rules));
        }
    }

    /** The elements of the collection that a method without arguments returns. */
    public static <T> List<T> list(Object owner, String method, Class<T> type) {
        return ScalaInterop.toList(call(owner, method)).stream().map(type::cast).toList();
    }

    /** Whether any node of a tree passes the test. */
    public static boolean any(TreeNode<?> tree, Predicate<Object> test) {
        return test.test(tree)
                || list(tree, "children", TreeNode.class).stream().anyMatch(child -> any(child, test));
    }

    /** A rule for {@code transformUp} and its like. It returns its argument to leave that as it is. */
    public static <T> PartialFunction<T, T> rule(UnaryOperator<T> change) {
        return new AbstractPartialFunction<T, T>() {
            @Override
            public boolean isDefinedAt(T node) {
                return true;
            }

            @Override
            public T apply(T node) {
                return change.apply(node);
            }
        };
    }

    /** A copy with one argument replaced. It does not depend on how many arguments this Spark's class has. */
    public static LogicalPlan withArgument(LogicalPlan node, int index, Object value) {
        Object[] arguments = IntStream.range(0, node.productArity())
                .mapToObj(node::productElement)
                .toArray();
        arguments[index] = value instanceof List<?> list ? seq(list) : value;
        return node.makeCopy(arguments);
    }

    public static Project project(List<? extends NamedExpression> columns, LogicalPlan child) {
        return make(Project.class, seq(columns), child);
    }

    /** With fields named by their positions. */
    public static Expression struct(List<? extends Expression> fields) {
        return make(
                CreateNamedStruct.class,
                seq(IntStream.range(0, fields.size())
                        .boxed()
                        .flatMap(i -> Stream.of(Literal.create("_" + i, DataTypes.StringType), fields.get(i)))
                        .toList()));
    }

    public static Expression field(Expression struct, int index) {
        return new GetStructField(struct, index, Option.empty());
    }

    public static Attribute attribute(String name, DataType type) {
        return make(
                AttributeReference.class,
                name,
                type,
                false,
                Metadata.empty(),
                NamedExpression.newExprId(),
                seq(List.of()));
    }

    /** The value under that attribute's identity, so that the plan above it need not change. */
    public static NamedExpression alias(Expression value, Attribute as) {
        return make(
                Alias.class,
                value,
                as.name(),
                as.exprId(),
                call(as, "qualifier"),
                Option.apply(as.metadata()),
                seq(List.of()));
    }

    /** Scala's list is a {@code Seq} in both versions. */
    private static Object seq(List<?> elements) {
        Object list = Nil$.MODULE$;
        for (int i = elements.size() - 1; i >= 0; i--) {
            list = call(list, "$colon$colon", elements.get(i));
        }
        return list;
    }

    private static <T> T make(Class<T> type, Object... arguments) {
        try {
            return ConstructorUtils.invokeConstructor(type, arguments);
        } catch (ReflectiveOperationException e) {
            throw unknownSpark(e);
        }
    }

    private static Object call(Object owner, String method, Object... arguments) {
        try {
            return MethodUtils.invokeMethod(owner, method, arguments);
        } catch (ReflectiveOperationException e) {
            throw unknownSpark(e);
        }
    }

    private static IllegalStateException unknownSpark(Exception cause) {
        return new IllegalStateException(
                "this Spark's query plans are not those that Ringfire knows; use Spark 3.5 to 4.3", cause);
    }
}
