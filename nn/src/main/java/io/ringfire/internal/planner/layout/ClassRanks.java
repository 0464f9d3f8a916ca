package io.ringfire.internal.planner.layout;

import io.ringfire.internal.graph.CrossEntropyOp;
import io.ringfire.internal.graph.SoftmaxOp;
import io.ringfire.internal.graph.Term;
import java.util.function.UnaryOperator;

/** Ranks the classes of some logits, for metrics. */
final class ClassRanks {
    private ClassRanks() {}

    /** At each position, how many classes rank before its label's. Of equal logits the first ranks higher. */
    static Term ahead(Term logits, Term truth) {
        int axis = CrossEntropyOp.classAxis(logits.shape());
        Term own = logits.where(truth).sum(axis);
        Term position = logits.positions(axis);
        Term earlier = position.less(position.where(truth).sum(axis));
        return truth.select(Term.of(0), own.less(logits).plus(earlier.where(logits.equalTo(own))))
                .sum(axis);
    }

    static Objective.Guess guess(Term output, Term truth, Term counted) {
        int axis = CrossEntropyOp.classAxis(output.shape());
        Term logits = output.detached();
        Term position = logits.positions(axis);
        // The margin keeps a compiler from hiding the maximum by rounding it another way.
        Term top = logits.max(axis);
        Term first = logits.less(top.minus(top.abs().times(1e-6)))
                .select(Term.of(-Float.MAX_VALUE), position.times(-1))
                .max(axis)
                .times(-1);
        UnaryOperator<Term> flat = term -> {
            Term all = term.where(counted).broadcast(output.shape());
            int classes = output.shape().size(axis);
            return axis == 0
                    ? all.reshape(classes, -1)
                    : all.reshape(-1, classes).permute(1, 0);
        };
        return new Objective.Guess(
                flat.apply(truth),
                flat.apply(position.equalTo(first)),
                flat.apply(Term.of(new SoftmaxOp(axis, false), logits)),
                flat.apply(Term.of(1)));
    }
}
