package io.ringfire.internal.plan;

import io.ringfire.internal.common.DataType;
import java.util.List;

/** A step that evaluates expressions once at each point of a domain. */
public sealed interface PointwiseStep extends Step permits MapStep, ReduceStep, RowReduceStep {
    Domain domain();

    DataType arithmetic();

    /** What it writes at each point. */
    List<MapStep.Store> stores();

    /** All the expressions that it evaluates. */
    List<Expr> values();

    @Override
    default List<Slice> reads() {
        return Tape.reads(values());
    }
}
