package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

/** PyTorch's {@code GRU}. Its gates are reset, update and candidate. */
public record GruOp(int units, boolean lastStep) implements RecurrentOp {
    public GruOp {
        require(units >= 1 && units <= Shape.MAX_ELEMENTS, "a GRU needs 1 or more units, not %d", units);
    }

    @Override
    public int gates() {
        return 3;
    }
}
