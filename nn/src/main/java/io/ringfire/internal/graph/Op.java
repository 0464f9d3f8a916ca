package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.io.Serializable;
import java.util.List;

/** What a node computes: a primitive, or a composite of primitives. */
public sealed interface Op extends Serializable permits PrimitiveOp, CompositeOp {
    /** The op as primitives. The result is a new term, never one of the inputs. */
    Term expand(List<Term> inputs);

    /** Whether it works on that many inputs. */
    default boolean takes(int inputs) {
        return inputs == 1;
    }

    /** False while the op still waits for a size from the data. */
    default boolean isComplete() {
        return true;
    }

    /** With that many outputs, if it is an op that can take their number from the data. */
    default Op withClasses(int classes) {
        return this;
    }

    /** The shape of one output row. Throws if the inputs do not fit. */
    Shape outputShape(List<Shape> inputs);

    /** The tensors that the op keeps, named under {@code layer}. */
    default List<Parameter> parameters(String layer, List<Shape> inputs) {
        return List.of();
    }

    /** The only input, which must be an image. */
    static Shape image(List<Shape> inputs) {
        require(inputs.get(0).rank() == 3, "it needs [channels, height, width]");
        return inputs.get(0);
    }

    /** The only input, which must be a sequence. */
    static Shape sequence(List<Shape> inputs) {
        require(inputs.get(0).rank() == 2, "it needs [channels, length]");
        return inputs.get(0);
    }
}
