package io.ringfire.spark;

import org.apache.spark.ml.param.DoubleArrayParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.Params;

/**
 * The outputs that only a classifier has.
 *
 * @param <S> the stage, which setters return
 */
public sealed interface ClassOutputParams<S> extends Params
        permits NetworkClassifier, NetworkClassificationModel, NetworkMultilabelClassifier, NetworkMultilabelModel {
    default Param<String> predictedLabelCol() {
        return new Param<>(uid(), "predictedLabelCol", "the output column for the class's name; empty for none");
    }

    default String getPredictedLabelCol() {
        return getOrDefault(predictedLabelCol());
    }

    /** Gets the name of the class; empty for none. Default: "predictedLabel". */
    default S setPredictedLabelCol(String value) {
        return ParamKinds.with(this, predictedLabelCol(), value);
    }

    default Param<String> probabilityCol() {
        return new Param<>(uid(), "probabilityCol", "the output column for the probabilities; empty for none");
    }

    default String getProbabilityCol() {
        return getOrDefault(probabilityCol());
    }

    /** Gets a vector of probabilities; empty for none. Default: "probability". */
    default S setProbabilityCol(String value) {
        return ParamKinds.with(this, probabilityCol(), value);
    }

    default Param<String> rawPredictionCol() {
        return new Param<>(uid(), "rawPredictionCol", "the output column for the logits; empty for none");
    }

    default String getRawPredictionCol() {
        return getOrDefault(rawPredictionCol());
    }

    /** Gets a vector of logits; empty for none. Default: "rawPrediction". */
    default S setRawPredictionCol(String value) {
        return ParamKinds.with(this, rawPredictionCol(), value);
    }

    default Param<String> labelIndexCol() {
        return new Param<>(
                uid(), "labelIndexCol", "the output column for the label's index among the classes; empty for none");
    }

    default String getLabelIndexCol() {
        return getOrDefault(labelIndexCol());
    }

    /** Gets each label's index among the model's classes, if the data has labels. Give this column to Spark's evaluators
     * where labels are strings, or numbers that name classes. Default: empty, for none. */
    default S setLabelIndexCol(String value) {
        return ParamKinds.with(this, labelIndexCol(), value);
    }

    default DoubleArrayParam thresholds() {
        return new DoubleArrayParam(
                this, "thresholds", "for each class, what its probability is divided by to choose the prediction");
    }

    default double[] getThresholds() {
        return getOrDefault(thresholds());
    }

    /** One for each class. The prediction is the class with the largest probability over its threshold. Default: none. */
    default S setThresholds(double... value) {
        return ParamKinds.with(this, thresholds(), value);
    }
}
