package io.ringfire.spark;

import io.ringfire.internal.training.FitOptions;
import org.apache.spark.ml.param.IntArrayParam;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.Params;

/**
 * The params that say which columns a fit reads besides the features, and how features become a network's input.
 *
 * @param <S> the estimator, which setters return
 */
public sealed interface DataParams<S> extends Params permits NetworkEstimator {
    default Param<String> labelCol() {
        return new Param<>(uid(), "labelCol", "the column of labels");
    }

    default String getLabelCol() {
        return getOrDefault(labelCol());
    }

    /** For a classifier whole numbers, booleans or strings; for a regressor numbers, or arrays or vectors of them. Default: "label". */
    default S setLabelCol(String value) {
        return ParamKinds.with(this, labelCol(), value);
    }

    default Param<String> weightCol() {
        return new Param<>(uid(), "weightCol", "the column of rows' weights");
    }

    default String getWeightCol() {
        return getOrDefault(weightCol());
    }

    /** A column of numbers, 0 or more, by which rows count in each batch's mean loss and in the metrics. */
    default S setWeightCol(String value) {
        return ParamKinds.with(this, weightCol(), value);
    }

    default Param<String> validationIndicatorCol() {
        return new Param<>(uid(), "validationIndicatorCol", "a boolean column that marks rows to validate on");
    }

    default String getValidationIndicatorCol() {
        return getOrDefault(validationIndicatorCol());
    }

    /** Rows that are true here are held out, and scored after each epoch. */
    default S setValidationIndicatorCol(String value) {
        return ParamKinds.with(this, validationIndicatorCol(), value);
    }

    default Param<String> idCol() {
        return new Param<>(uid(), "idCol", "a column of ints or longs by which messages name rows");
    }

    default String getIdCol() {
        return getOrDefault(idCol());
    }

    /** A column of ints or longs by which messages name rows. Default: a row's position. */
    default S setIdCol(String value) {
        return ParamKinds.with(this, idCol(), value);
    }

    default IntArrayParam inputShape() {
        return new IntArrayParam(this, "inputShape", "the shape of one row of features");
    }

    default int[] getInputShape() {
        return getOrDefault(inputShape());
    }

    /** The shape to which rows are brought, channels first, such as 3, 32, 32; with several inputs, that of the images. Raw bytes lie in that order unless the pixel order says otherwise. Default: the network's, or the data's. */
    default S setInputShape(int... value) {
        return ParamKinds.with(this, inputShape(), value);
    }

    default IntParam cropSize() {
        return new IntParam(
                uid(),
                "cropSize",
                "the side of the square that the network takes from each image; 0 for the whole image",
                ParamValidators.gtEq(0));
    }

    default int getCropSize() {
        return (Integer) getOrDefault(cropSize());
    }

    /** Has the network take a square of this side from each image: its centre, or in training a random box if the augmentation has a resized crop. Default: 0, for the whole image. */
    default S setCropSize(int value) {
        return ParamKinds.with(this, cropSize(), value);
    }

    default Param<String> scaling() {
        return ParamKinds.oneOf(this, "scaling", "how features are scaled", FitOptions.SCALINGS);
    }

    String getScaling();

    /** "standard": by each channel's mean and deviation. "symmetric": pixel bytes to [-1, 1], other features as in "standard". "imagenet": colour images by ImageNet's figures, other features as in "standard". "inherited": as the initial model does, which is the default given one. Or "none". Default: the recipe's. */
    default S setScaling(String value) {
        return ParamKinds.with(this, scaling(), value);
    }
}
