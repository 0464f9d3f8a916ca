package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Embeds the codes of a table's fields, and gives each member of an ensemble a copy with scales of its own: the first layer of
 * TabM (Gorishniy, Kotelnikov and Babenko, 2024). A number's embedding is piecewise linear between its knots.
 *
 * @param fields the numbers first; empty until they are found from the data
 */
public record TableOp(
        int members,
        int width,
        @MayBeAbsent(otherwise = "[]") List<TableField> fields) implements CompositeOp {
    /** Adam moves all steps of a number at once, so at full scale they would fit noise before the other weights learn. */
    private static final double STEP_SCALE = 0.3;

    public TableOp {
        fields = List.copyOf(fields);
        require(
                members >= 1 && width >= 1,
                "a table's layer needs 1 or more members and a width of 1 or more, not %d and %d",
                members,
                width);
        require(
                fields.stream()
                        .dropWhile(field -> field.part().isNumber())
                        .noneMatch(field -> field.part().isNumber()),
                "a table's numbers must come before its categories");
    }

    /** A network's, if it has one. */
    public static Optional<TableOp> in(Graph graph) {
        return graph.nodes().stream()
                .map(Node::op)
                .filter(TableOp.class::isInstance)
                .map(TableOp.class::cast)
                .findFirst();
    }

    /** The network with those fields in its table's layer. */
    public static Graph withFields(Graph graph, List<TableField> fields) {
        return graph.replacing(node ->
                node.op() instanceof TableOp table ? node.with(new TableOp(table.members, table.width, fields)) : node);
    }

    @Override
    public boolean isComplete() {
        return !fields.isEmpty();
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term codes = inputs.get(0);
        require(
                codes.shape().equals(Shape.of(fields.size())),
                "it needs one code for each of its %d fields",
                fields.size());
        int numbers =
                (int) fields.stream().filter(field -> field.part().isNumber()).count();
        List<Term> parts = new ArrayList<>();
        if (numbers > 0) {
            parts.add(embedNumbers(codes.slice(0, 0, numbers), fields.subList(0, numbers)));
        }
        if (numbers < fields.size()) {
            parts.add(embedCategories(codes.slice(0, numbers, fields.size()), fields.subList(numbers, fields.size())));
        }
        Term all = new ConcatenateOp(0).expand(parts).reshape(1, -1);
        return all.times(weights("scales", 1, members, all.shape().size(1)));
    }

    /** A line over the whole range, plus a step for each knot that the number has passed, or a share of the next one. */
    private Term embedNumbers(Term codes, List<TableField> numbers) {
        int count = numbers.size();
        int knots =
                numbers.stream().mapToInt(field -> field.knots().size()).max().orElseThrow();
        Term missing = codes.less(Term.of(0)).reshape(count, 1);
        Term position = codes.atLeast(0).reshape(count, 1);
        Term passed = Term.iota(knots).less(position).sum(1).plus(-1).atLeast(0);
        Term row = passed.plus(Term.iota(count).times(knots).reshape(count, 1)).reshape(count);
        Term steps = weights("steps", 0, count, knots, width);
        Term totals = Term.iota(knots).less(Term.iota(knots).reshape(knots, 1)).matmul(steps);
        Term piecewise = Term.of(new TakeOp(), totals.reshape(-1, width), row)
                .plus(Term.of(new TakeOp(), steps.reshape(-1, width), row).times(position.minus(passed)));
        // Codes are about uniform, so this has a deviation of about 1.
        Term centred = position.times(Term.of(numbers.stream()
                                .map(field -> 2
                                        * Math.sqrt(3)
                                        / Math.max(1, field.knots().size() - 1))
                                .toList())
                        .reshape(count, 1))
                .plus(-Math.sqrt(3));
        Term line = centred.times(weights("slopes", 1 / Math.sqrt(3.0 * width), count, width));
        return missing.select(
                weights("missing", 0, count, width), piecewise.times(STEP_SCALE).plus(line));
    }

    private Term embedCategories(Term ids, List<TableField> categories) {
        List<Double> firsts = new ArrayList<>();
        int rows = 0;
        for (TableField field : categories) {
            firsts.add((double) rows);
            rows += TableField.FIRST_ID + field.categories().size();
        }
        return Term.of(
                new TakeOp(),
                weights("categories", 1 / Math.sqrt(3.0 * width), rows, width),
                ids.plus(Term.of(firsts)));
    }

    private static Term weights(String role, double deviation, int... shape) {
        return Term.of(new ParameterOp(role, Shape.of(shape), 0, deviation));
    }
}
