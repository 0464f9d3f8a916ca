package io.ringfire.internal.planner.rules;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.AttentionOp;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.Term;
import io.ringfire.internal.plan.AttentionStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/** Plans a whole attention layer as one {@link AttentionStep} each way, in place of its primitives. */
final class AttentionRule {
    private AttentionRule() {}

    /** Nothing if the node is another layer, or one that the step cannot run. */
    static Optional<LoweringContext.Lowered> lower(Pass pass, Node node) {
        Emitter emit = pass.emit;
        if (!(node.op() instanceof AttentionOp op) || !emit.isFused() || emit.activations() != DataType.BF16) {
            return Optional.empty();
        }
        List<Term> terms = node.inputs().stream().map(pass::term).toList();
        Term queries = terms.get(0);
        Term keys = terms.get(1);
        AttentionStep.Geometry geometry = new AttentionStep.Geometry(
                pass.slots(),
                op.heads(),
                queries.shape().size(0),
                keys.shape().size(0),
                queries.shape().size(1) / op.heads(),
                op.causal());
        if (!AttentionStep.Geometry.allows(geometry.width())
                || !terms.get(2).shape().equals(keys.shape())
                || !terms.stream().allMatch(Term::isBatched)) {
            return Optional.empty();
        }
        IntFunction<Value> input = i -> Movement.as(emit, pass.value(terms.get(i)), pass.rowMajor(terms.get(i)));
        Layout layout = pass.rowMajor(queries);
        AttentionStep forward = new AttentionStep(
                emit.label(),
                geometry,
                inputs(i -> emit.activation(input.apply(i))),
                terms.size() == 4 ? emit.store(input.apply(3), emit.arithmetic()) : null,
                pass.isTraining() && op.dropout() > 0
                        ? new AttentionStep.Dropout(
                                op.dropout(), SourceRules.salt(node), AttentionOp.pitch(geometry.keys()), pass.picks())
                        : null,
                emit.temporary(emit.activations(), layout.points()),
                emit.temporary(emit.arithmetic(), layout.points() / geometry.width()),
                null);
        emit.add(forward);
        return Optional.of(new LoweringContext.Lowered(Value.in(forward.output(), layout), dy -> {
            AttentionStep.Inputs gradients = inputs(i -> emit.temporary(
                    emit.activations(), pass.rowMajor(terms.get(i)).points()));
            emit.add(forward.backward(emit.label(), new AttentionStep.Gradients(emit.activation(dy), gradients)));
            for (int i = 0; i < gradients.all().size(); i++) {
                if (pass.wantsGradient(terms.get(i))) {
                    pass.addGradient(terms.get(i), Value.in(gradients.all().get(i), pass.rowMajor(terms.get(i))));
                }
            }
        }));
    }

    private static AttentionStep.Inputs inputs(IntFunction<Slice> slice) {
        return new AttentionStep.Inputs(slice.apply(0), slice.apply(1), slice.apply(2));
    }
}
