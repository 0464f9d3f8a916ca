package io.ringfire.spark;

import io.ringfire.nn.Network;
import java.util.List;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.Params;

/**
 * The params that say what is trained, and from which weights.
 *
 * @param <S> the estimator, which setters return
 */
public sealed interface NetworkParams<S> extends Params permits NetworkEstimator {
    default Param<Network> network() {
        return new JsonParam<>(uid(), "network", "the network to train", Network::toJson, Network::fromJson);
    }

    default Network getNetwork() {
        return getOrDefault(network());
    }

    /** The network to train. It must be set, unless it is the initial model's. */
    default S setNetwork(Network value) {
        return ParamKinds.with(this, network(), value);
    }

    default Param<List<WeightFile>> initialWeights() {
        return new JsonParam<>(
                uid(),
                "initialWeights",
                "the safetensors files to start from",
                WeightFile::toJson,
                WeightFile::fromJson);
    }

    default List<WeightFile> getInitialWeights() {
        return getOrDefault(initialWeights());
    }

    /** A PyTorch {@code state_dict} of the whole network to start from, as safetensors on any Hadoop file system. */
    default S setInitialWeights(String path) {
        return setInitialWeights(WeightFile.at(path));
    }

    /** Files for parts of the network. What none of them is for starts fresh. */
    default S setInitialWeights(WeightFile... files) {
        return ParamKinds.with(this, initialWeights(), List.of(files));
    }

    default Param<String> initialModel() {
        return new Param<>(uid(), "initialModel", "the folder of a model to start from");
    }

    default String getInitialModel() {
        return getOrDefault(initialModel());
    }

    /** A saved model, a run's folder or a checkpoint to start from. Each class that it knows by name keeps its weights, and a new one starts fresh. Its network, scaling and image rules are the defaults. */
    default S setInitialModel(String value) {
        return ParamKinds.with(this, initialModel(), value);
    }

    default BooleanParam newHead() {
        return new BooleanParam(
                uid(), "newHead", "whether the last layer starts fresh, whatever the initial weights or model hold");
    }

    default boolean getNewHead() {
        return (Boolean) getOrDefault(newHead());
    }

    /** Gives the last layer with weights fresh ones, in the size that the data needs. Default: false. */
    default S setNewHead(boolean value) {
        return ParamKinds.with(this, newHead(), value);
    }
}
