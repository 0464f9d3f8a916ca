package io.ringfire.internal.graph;

import java.util.List;

/** What each position of some logits and labels adds to the denominator of a cross-entropy with class weights. */
public record ClassSharesOp(List<Double> classWeights) implements CompositeOp {
    public ClassSharesOp {
        classWeights = List.copyOf(classWeights);
    }

    @Override
    public boolean takes(int inputs) {
        return inputs == 2;
    }

    /** As in PyTorch: the weight of an index's class, and 1 for probabilities. */
    @Override
    public Term expand(List<Term> inputs) {
        Term logits = inputs.get(0);
        Term labels = inputs.get(1);
        return labels.shape().equals(logits.shape())
                ? Term.of(1)
                : new CrossEntropyOp(0, classWeights)
                        .weighted(CrossEntropyOp.oneHot(logits, labels))
                        .sum(CrossEntropyOp.classAxis(logits.shape()));
    }
}
