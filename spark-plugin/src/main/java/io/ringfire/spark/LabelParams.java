package io.ringfire.spark;

import io.ringfire.nn.Recipe;
import org.apache.spark.ml.param.DoubleParam;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.param.StringArrayParam;

/**
 * The params of a segmenter or a multi-label classifier that concern its classes.
 *
 * @param <S> the estimator, which setters return
 */
public sealed interface LabelParams<S> extends Params permits NetworkSegmenter, NetworkMultilabelClassifier {
    Recipe getRecipe();

    default StringArrayParam labels() {
        return new StringArrayParam(this, "labels", "the classes, in order");
    }

    default String[] getLabels() {
        return getOrDefault(labels());
    }

    /** The classes' names, or a mask's levels, in order. Default: those in the data, sorted. */
    default S setLabels(String... value) {
        return ParamKinds.with(this, labels(), value);
    }

    default DoubleParam labelSmoothing() {
        return new DoubleParam(
                uid(),
                "labelSmoothing",
                "the share of each target that is spread evenly",
                ParamValidators.inRange(0, 1));
    }

    default double getLabelSmoothing() {
        return isSet(labelSmoothing())
                ? (Double) getOrDefault(labelSmoothing())
                : getRecipe().labelSmoothing();
    }

    /** The share of each target that is spread evenly. Default: the recipe's. */
    default S setLabelSmoothing(double value) {
        return ParamKinds.with(this, labelSmoothing(), value);
    }
}
