package io.ringfire.spark;

import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.Params;

/**
 * The output columns that only a classifier has.
 *
 * @param <S> the stage, which setters return
 */
public sealed interface ClassOutputParams<S> extends Params permits NetworkClassifier, NetworkClassificationModel {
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
}
