package io.ringfire.internal.planner.rules;

import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.TakeStep;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.Value;
import java.util.Optional;

/** Plans a look-up in a table. */
final class TakeRule {
    private TakeRule() {}

    static LoweringContext.Lowered lower(LoweringContext context) {
        Emitter emit = context.emit;
        Value table = inRowOrder(emit, context.input(0));
        Slice ids = emit.store(inRowOrder(emit, context.input(1)), emit.arithmetic());
        Layout layout = context.rowMajor();
        Slice taken = emit.temporary(emit.activations(), layout.points());
        emit.add(new TakeStep(emit.label(), false, layout.width(), ids, emit.store(table), taken));
        return new LoweringContext.Lowered(Value.in(taken, layout), dy -> {
            Slice rows = emit.store(dy);
            // A table of weights is large, so its gradient is written where it belongs.
            Optional<Slice> own = context.gradientOfWeights(0);
            Slice sums = own.orElseGet(
                    () -> emit.temporary(emit.arithmetic(), table.layout().points()));
            emit.add(new TakeStep(emit.label(), true, layout.width(), ids, sums, rows));
            if (own.isEmpty()) {
                context.passGradient(0, () -> Value.in(sums, table.layout()));
            }
        });
    }

    private static Value inRowOrder(Emitter emit, Value x) {
        return Movement.as(emit, x, Layout.rowMajor(x.layout().sizes()));
    }
}
