package io.ringfire.spark;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.HoldOut;
import io.ringfire.internal.data.TableCodec;
import io.ringfire.internal.data.TableFields;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.TableOp;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Recipe;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructType;

/**
 * An estimator and its rows, with all that a table needs filled in: the network, its fields, the encoded column and the rows to hold
 * out. Other fits pass through unchanged.
 */
record TableFit<E extends NetworkEstimator<E, ?>>(E estimator, Dataset<?> rows) {
    static <E extends NetworkEstimator<E, ?>> TableFit<E> of(E asked, Dataset<?> data) {
        E estimator = withDefaults(asked, data.schema());
        Graph network = estimator.settings(data::sparkSession).graph();
        Dataset<?> rows = data;
        if (TableOp.in(network).isPresent()) {
            FrameColumns.field(data.schema(), estimator.getLabelCol());
            network = TableFields.complete(network, data, features(estimator, data.schema()));
            estimator =
                    estimator.copy(ParamMap.empty()).setNetwork(Network.fromJson(Json.write(GraphJson.write(network))));
            rows = TableCodec.encode(data, network);
        }
        if (estimator.getRecipe().patience() > 0
                && estimator.getPatience() > 0
                && ParamKinds.optional(estimator, estimator.validationIndicatorCol()) == null) {
            rows = HoldOut.mark(
                    rows.toDF(),
                    Stream.concat(
                            new StageSettings(estimator).columnsOf(network, network.inputs()).values().stream(),
                            Stream.of(estimator.getLabelCol(), ParamKinds.optional(estimator, estimator.weightCol()))));
            estimator = estimator.copy(ParamMap.empty()).setValidationIndicatorCol(HoldOut.COLUMN);
        }
        return new TableFit<>(estimator, rows);
    }

    /** With no network, no initial model and no column of features, the rows are taken for a table. A table has the recipe "table". */
    static <E extends NetworkEstimator<E, ?>> E withDefaults(E asked, StructType schema) {
        boolean unnamed = !asked.isSet(asked.network())
                && !asked.isSet(asked.initialModel())
                && !asked.isSet(asked.featuresCol())
                && !List.of(schema.fieldNames()).contains(asked.getFeaturesCol());
        if (!unnamed
                && !(asked.isSet(asked.network())
                        && TableOp.in(Internals.graph(asked.getNetwork())).isPresent())) {
            return asked;
        }
        if (unnamed && !TableFields.suit(schema, features(asked, schema))) {
            return asked;
        }
        E estimator = asked.copy(ParamMap.empty()).setNetwork(unnamed ? Networks.table() : asked.getNetwork());
        return asked.isSet(asked.recipe()) ? estimator : estimator.setRecipe(Recipe.table());
    }

    private static List<String> features(NetworkEstimator<?, ?> estimator, StructType schema) {
        List<String> named = new StageSettings(estimator).namedColumns();
        named.forEach(name -> FrameColumns.field(schema, name));
        return named.isEmpty()
                ? TableFields.columnsBut(
                        schema,
                        Stream.concat(
                                Stream.of(estimator.getLabelCol()),
                                Stream.of(estimator.weightCol(), estimator.validationIndicatorCol(), estimator.idCol())
                                        .map(param -> ParamKinds.optional(estimator, param))))
                : named;
    }
}
