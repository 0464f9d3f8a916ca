package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Stream;

/**
 * A linear layer on a sparse vector of that {@code size}. Its input is [entries, 2]: the index and the value of each entry, and then
 * zeros. Its weight is [size, units], as that of PyTorch's {@code EmbeddingBag} is.
 *
 * @param logarithmic whether a value x counts as sign(x) log(1 + |x|). That stands in for standardising, which would fill the vector
 */
public record SparseLinearOp(int size, int units, boolean bias, boolean logarithmic) implements CompositeOp {
    private static final double DEVIATION = 0.01;

    /** Whether only linear layers read an input, directly or flattened. */
    public static boolean suits(Graph graph, String input) {
        List<Node> readers = readers(graph, input);
        return !graph.holdsIds(input)
                && !readers.isEmpty()
                && readers.stream()
                        .allMatch(node -> node.op() instanceof LinearOp
                                && graph.nodes().stream()
                                                .filter(other -> other.layer().equals(node.layer()))
                                                .count()
                                        == 1);
    }

    /** The size of the sparse vectors that an input takes; 0 if it takes none. */
    public static int sizeOf(Graph graph, String input) {
        return readers(graph, input).stream()
                .mapToInt(node -> node.op() instanceof SparseLinearOp sparse ? sparse.size : 0)
                .max()
                .orElse(0);
    }

    public static boolean isIn(Graph graph) {
        return graph.nodes().stream().anyMatch(node -> node.op() instanceof SparseLinearOp);
    }

    /** The network with sparse vectors of up to that many entries at an input that {@link #suits} them, or that takes them already. */
    public static Graph withSparseInput(Graph graph, String input, int size, int entries, boolean logarithmic) {
        List<Node> readers = readers(graph, input);
        List<Node> nodes = graph.nodes().stream()
                .filter(node ->
                        !(node.op() instanceof FlattenOp && node.inputs().contains(input)))
                .map(node -> node.name().equals(input) ? node.with(new InputOp(Shape.of(entries, 2), true)) : node)
                .map(node -> readers.contains(node) && node.op() instanceof LinearOp linear
                        ? new Node(
                                node.name(),
                                new SparseLinearOp(size, requireNonNull(linear.units()), linear.bias(), logarithmic),
                                List.of(input),
                                node.layer(),
                                node.frozen())
                        : node)
                .toList();
        return new Graph(nodes, graph.outputs(), graph.cuts(), graph.views());
    }

    private static List<Node> readers(Graph graph, String name) {
        return graph.nodes().stream()
                .filter(node -> node.inputs().contains(name))
                .flatMap(node -> node.op() instanceof FlattenOp
                        ? graph.nodes().stream()
                                .filter(reader -> reader.inputs().contains(node.name()))
                        : Stream.of(node))
                .toList();
    }

    @Override
    public SparseLinearOp withClasses(int count) {
        return new SparseLinearOp(size, count, bias, logarithmic);
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term entries = inputs.get(0);
        require(entries.shape().rank() == 2 && entries.shape().size(1) == 2, "it needs [entries, 2]");
        Term values = entries.slice(1, 1, 2);
        if (logarithmic) {
            Term magnitude = values.abs().plus(1).apply(Fn.LOG);
            values = values.less(Term.of(0)).select(magnitude.times(-1), magnitude);
        }
        Term rows = Term.of(
                new TakeOp(),
                Term.of(new ParameterOp("weight", Shape.of(size, units), 0, DEVIATION)),
                entries.slice(1, 0, 1).reshape(-1));
        Term sum = rows.times(values).sum(0).reshape(units);
        return (bias ? sum.plus(Term.of(new ParameterOp("bias", Shape.of(units), 0, 0))) : sum).typedAs(rows);
    }
}
