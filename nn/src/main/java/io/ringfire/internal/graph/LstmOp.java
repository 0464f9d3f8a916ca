package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

/** PyTorch's {@code LSTM}. Its gates are input, forget, candidate and output. */
public record LstmOp(int units, boolean lastStep) implements RecurrentOp {
    public LstmOp {
        require(units >= 1 && units <= Shape.MAX_ELEMENTS, "an LSTM needs 1 or more units, not %d", units);
    }

    @Override
    public int gates() {
        return 4;
    }
}
