package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;

/**
 * The cross-entropy of logits and labels at each position, with size 1 on the axis of classes. Labels are class indices, one
 * for each position; or probabilities, shaped like the logits. The axis of classes is the last, except in an image.
 *
 * @param smoothing the share of each target that is spread over all classes
 * @param classWeights if any, each class's term is multiplied by its weight, as in PyTorch
 */
public record CrossEntropyOp(
        double smoothing, @MayBeAbsent(otherwise = "[]") List<Double> classWeights) implements CompositeOp {
    public CrossEntropyOp {
        require(smoothing >= 0 && smoothing <= 1, "label smoothing must be from 0 to 1, not %s", smoothing);
        classWeights = List.copyOf(classWeights);
        require(
                classWeights.stream().allMatch(weight -> weight >= 0 && Double.isFinite(weight)),
                "class weights must be finite and 0 or more, not %s",
                classWeights);
    }

    @Override
    public boolean takes(int inputs) {
        return inputs == 2;
    }

    public static int classAxis(Shape logits) {
        return logits.rank() == 3 ? 0 : logits.rank() - 1;
    }

    /** Each class's share of each label. An index that is no class has none. */
    public static Term oneHot(Term logits, Term labels) {
        Shape shape = logits.shape();
        Shape positions = shape.with(classAxis(shape), 1);
        if (labels.shape().elements() == positions.elements()) {
            return logits.positions(classAxis(shape)).equalTo(labels.reshape(positions.toArray()));
        }
        require(
                labels.shape().equals(shape),
                "the labels must be %d class indices, or probabilities shaped like the logits",
                positions.elements());
        return labels;
    }

    /** Times each class's weight. */
    public Term weighted(Term shares) {
        int axis = classAxis(shares.shape());
        require(
                classWeights.isEmpty() || classWeights.size() == shares.shape().size(axis),
                "there are %d class weights for %d classes",
                classWeights.size(),
                shares.shape().size(axis));
        return classWeights.isEmpty()
                ? shares
                : shares.times(Term.of(classWeights).along(axis, shares.shape().rank()));
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term logits = inputs.get(0).widened();
        int axis = classAxis(logits.shape());
        Term target = oneHot(logits, inputs.get(1));
        if (smoothing > 0) {
            target = target.times(1 - smoothing).plus(smoothing / logits.shape().size(axis));
        }
        target = weighted(target);
        Term shifted = SoftmaxOp.shifted(logits, axis);
        return shifted.apply(Fn.EXP)
                .sum(axis)
                .apply(Fn.LOG)
                .times(target.sum(axis))
                .minus(shifted.times(target).sum(axis));
    }
}
