package io.ringfire.internal.graph;

import io.ringfire.internal.common.BadInputException;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One application of an op to its inputs.
 *
 * @param layer the prefix of its parameters' names; nodes with the same layer share them
 * @param frozen whether its parameters and statistics stay as they are
 */
public record Node(String name, Op op, List<String> inputs, String layer, boolean frozen) implements Serializable {
    public Node {
        inputs = List.copyOf(inputs);
        BadInputException.require(!name.isEmpty() && !layer.isEmpty(), "a layer needs a name");
        BadInputException.require(op.takes(inputs.size()), "layer '%s' cannot take %d inputs", name, inputs.size());
    }

    public Node with(Op replacement) {
        return new Node(name, replacement, inputs, layer, frozen);
    }

    /** Whether a layer's name is {@code prefix} or lies under it, as "block.conv" does under "block". */
    public static boolean isUnder(String layer, String prefix) {
        return layer.equals(prefix) || layer.startsWith(prefix + ".");
    }

    /** Shapes an op's output, or says which layer could not take what. */
    public static Shape outputShape(String name, Op op, List<String> inputs, List<Shape> shapes) {
        try {
            Shape output = op.outputShape(shapes);
            // Weights that are too large are this layer's fault too.
            op.parameters(name, shapes);
            return output;
        } catch (BadInputException e) {
            String given = IntStream.range(0, inputs.size())
                    .mapToObj(i -> shapes.get(i) + " from '" + inputs.get(i) + "'")
                    .collect(Collectors.joining(" and "));
            throw new BadInputException("layer '" + name + "' cannot take " + given + ": " + e.getMessage(), e);
        }
    }
}
