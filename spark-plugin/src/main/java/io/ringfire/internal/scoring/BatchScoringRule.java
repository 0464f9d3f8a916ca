package io.ringfire.internal.scoring;

import io.ringfire.internal.compat.Catalyst;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.DeserializeToObject;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MapPartitions;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * Makes scoring run in batches. To Spark's optimizer a model is an ordinary function of one row, a {@link RowScorer}, so
 * filters and column pruning pass it. This rule runs last, and replaces each call with a {@code mapPartitions} below it.
 */
final class BatchScoringRule extends Rule<LogicalPlan> {
    static final BatchScoringRule INSTANCE = new BatchScoringRule();

    private static final int AGGREGATE_COLUMNS = 1;
    private static final int JOIN_CONDITION = 3;

    private BatchScoringRule() {}

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        if (!Catalyst.any(
                plan,
                node -> Catalyst.list(node, "expressions", Expression.class).stream()
                        .anyMatch(BatchScoringRule::scores))) {
            return plan;
        }
        // Spark repeats the rule until nothing changes, which handles a node with several models.
        return plan.transformUp(Catalyst.rule(BatchScoringRule::lift))
                .transformDown(Catalyst.rule(BatchScoringRule::batch));
    }

    private static boolean scores(Expression expression) {
        return Catalyst.any(expression, RowScorer::isCall);
    }

    /** Moves calls out of the aggregates and joins into which the optimizer has merged them. */
    private static LogicalPlan lift(LogicalPlan node) {
        if (node instanceof Join join
                && join.joinType() instanceof InnerLike
                && join.condition().isDefined()
                && scores(join.condition().get())) {
            Expression condition = join.condition().get();
            return filter(
                    condition,
                    true,
                    Catalyst.withArgument(
                            join,
                            JOIN_CONDITION,
                            Option.apply(conjuncts(condition, false).orElse(null))));
        }
        List<Expression> columns =
                node instanceof Aggregate ? Catalyst.list(node, "aggregateExpressions", Expression.class) : List.of();
        if (columns.stream().noneMatch(BatchScoringRule::scores)) {
            return node;
        }
        List<Object> below = new ArrayList<>();
        List<NamedExpression> above = new ArrayList<>();
        for (Expression column : columns) {
            if (scores(column)) {
                above.add((NamedExpression) column.transformDown(Catalyst.rule(part -> computeBelow(part, below))));
            } else {
                below.add(column);
                above.add(((NamedExpression) column).toAttribute());
            }
        }
        return Catalyst.project(above, Catalyst.withArgument(node, AGGREGATE_COLUMNS, below));
    }

    private static Expression computeBelow(Expression part, List<Object> below) {
        if (part.foldable() || scores(part) || Catalyst.any(part, NamedLambdaVariable.class::isInstance)) {
            return part;
        }
        NamedExpression named = Catalyst.alias(part, Catalyst.attribute("part" + below.size(), part.dataType()));
        below.add(named);
        return named.toAttribute();
    }

    /** A projection and the filter below it are rewritten together, so that a row which both need is scored once. */
    private static LogicalPlan batch(LogicalPlan node) {
        if (!(node instanceof Project || node instanceof Filter)) {
            return node;
        }
        List<Expression> columns =
                Catalyst.list(node, node instanceof Project ? "projectList" : "output", Expression.class);
        LogicalPlan source = node instanceof Project project ? project.child() : node;
        Expression condition = source instanceof Filter filter ? filter.condition() : Literal.TrueLiteral();
        List<Expression> uses = Stream.concat(conjuncts(condition, true).stream(), columns.stream())
                .toList();
        ScalaUDF call = uses.stream()
                .flatMap(BatchScoringRule::innermostCalls)
                .findFirst()
                .orElse(null);
        if (call == null) {
            return node;
        }
        LogicalPlan child = source instanceof Filter filter ? filter(condition, false, filter.child()) : source;
        Attribute result = Catalyst.attribute("scores", call.dataType()).withNullability(call.nullable());
        UnaryOperator<Expression> useResult = use ->
                use.transformUp(Catalyst.rule(part -> part.equals(call) || part.semanticEquals(call) ? result : part));
        List<Attribute> kept = Catalyst.list(child, "output", Attribute.class).stream()
                .filter(column -> uses.stream()
                        .anyMatch(use -> useResult.apply(use).references().contains(column)))
                .toList();
        LogicalPlan scored = score(call, kept, result, child);
        return Catalyst.project(
                columns.stream()
                        .map(column -> (NamedExpression) useResult.apply(column))
                        .toList(),
                conjuncts(condition, true)
                        .<LogicalPlan>map(rest -> new Filter(useResult.apply(rest), scored))
                        .orElse(scored));
    }

    private static Stream<ScalaUDF> innermostCalls(Expression expression) {
        Stream<ScalaUDF> inner = Catalyst.list(expression, "children", Expression.class).stream()
                .flatMap(BatchScoringRule::innermostCalls);
        return RowScorer.isCall(expression) ? Stream.concat(inner, Stream.of((ScalaUDF) expression)) : inner;
    }

    /** The parts of a condition that call a model, or those that do not. */
    private static Optional<Expression> conjuncts(Expression condition, boolean scoring) {
        if (condition instanceof And both) {
            return Stream.of(both.left(), both.right())
                    .flatMap(part -> conjuncts(part, scoring).stream())
                    .reduce(And::new);
        }
        return Optional.of(condition).filter(part -> scores(part) == scoring);
    }

    private static LogicalPlan filter(Expression condition, boolean scoring, LogicalPlan child) {
        return conjuncts(condition, scoring)
                .<LogicalPlan>map(part -> new Filter(part, child))
                .orElse(child);
    }

    /** The kept columns and the call's result. Rows stay in Catalyst's own form, as one struct. */
    private static LogicalPlan score(ScalaUDF call, List<Attribute> kept, Attribute result, LogicalPlan child) {
        Expression argument = Catalyst.list(call, "children", Expression.class).get(0);
        Expression packed = Catalyst.struct(
                Stream.concat(Stream.of(argument), kept.stream()).toList());
        LogicalPlan needed = Catalyst.project(
                Catalyst.list(child, "output", Attribute.class).stream()
                        .filter(packed.references()::contains)
                        .toList(),
                child);
        Attribute output = Catalyst.attribute(
                "scored",
                new StructType().add("row", packed.dataType(), false).add("scores", call.dataType(), call.nullable()));
        List<NamedExpression> columns = new ArrayList<>(List.of(Catalyst.alias(Catalyst.field(output, 1), result)));
        IntStream.range(0, kept.size())
                .forEach(i ->
                        columns.add(Catalyst.alias(Catalyst.field(Catalyst.field(output, 0), i + 1), kept.get(i))));
        return Catalyst.project(
                columns,
                new MapPartitions(
                        RowScorer.of(call).inBatches((StructType) argument.dataType()),
                        output,
                        new DeserializeToObject(packed, Catalyst.attribute("row", packed.dataType()), needed)));
    }
}
