package io.ringfire.internal.scoring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.data.FeatureCodec;
import io.ringfire.internal.data.FeatureColumn;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.Inputs;
import io.ringfire.internal.data.InvalidRowException;
import io.ringfire.internal.datasets.ImageRule;
import io.ringfire.internal.datasets.PixelOrder;
import io.ringfire.internal.datasets.Resize;
import io.ringfire.internal.model.ModelSpec;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds a model's predictions to a DataFrame, and passes its columns through. */
public final class FrameScoring {
    private static final Logger LOG = LoggerFactory.getLogger(FrameScoring.class);

    /** The columns that scoring can add. */
    public enum Output {
        PREDICTION,
        PREDICTED_LABEL,
        PROBABILITY,
        RAW_PREDICTION,
        /** Why a row has no prediction. With it, invalid rows are kept. */
        ERROR
    }

    /**
     * How rows are read.
     *
     * @param columns each input's column
     * @param resize replaces the model's rule, unless null; and so does {@code pixelOrder}
     * @param skipInvalid whether invalid rows are left out, and not refused, where they are not kept
     */
    public record Reading(
            Map<String, String> columns,
            @Nullable Resize resize,
            @Nullable PixelOrder pixelOrder,
            boolean skipInvalid) {}

    private FrameScoring() {}

    /** A codec for each input that the outputs need. It gives an image its shape before any crop. */
    public static Map<String, FeatureCodec> codecs(
            StructType schema, ModelSpec model, Reading reading, Outputs outputs) {
        Map<String, FeatureCodec> codecs = new HashMap<>();
        for (String input : model.graph().inputsOf(outputs.nodes(model.graph()))) {
            ImageRule trained = requireNonNull(model.rules().get(input));
            codecs.put(
                    input,
                    new FeatureCodec(
                            FeatureColumn.of(FrameColumns.field(
                                    schema, requireNonNull(reading.columns().get(input)))),
                            model.readShape(input),
                            new ImageRule(
                                    requireNonNullElse(reading.resize(), trained.resize()),
                                    requireNonNullElse(reading.pixelOrder(), trained.pixelOrder()))));
        }
        return codecs;
    }

    public static Dataset<Row> transform(
            Dataset<Row> frame,
            SharedModel model,
            Reading reading,
            Outputs outputs,
            DeviceRequest request,
            int batchSize) {
        Map<String, FeatureCodec> codecs = codecs(frame.schema(), model.spec(), reading, outputs);
        Map<String, DataType> types = codecs.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, codec -> Inputs.type(codec.getValue().type())));
        Scoring scoring = new Scoring(
                model,
                outputs.nodes(model.spec().graph()),
                types,
                request,
                batchSize,
                Settings.of(frame.sparkSession()));
        StructType input = frame.schema();
        boolean skip = reading.skipInvalid();
        StructType schema = outputs.addTo(input, model.spec());
        return withMetadata(
                frame.mapPartitions(
                        (MapPartitionsFunction<Row, Row>) partition -> {
                            Rows rows = new Rows(input, codecs, outputs, model.spec(), skip);
                            TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> rows.report());
                            return scoring.run(partition, rows);
                        },
                        Encoders.row(schema)),
                schema);
    }

    /** An encoder drops the columns' metadata. They are addressed by position, since names may repeat. */
    private static Dataset<Row> withMetadata(Dataset<Row> frame, StructType schema) {
        StructField[] fields = schema.fields();
        return frame.toDF(
                        IntStream.range(0, fields.length).mapToObj(i -> "c" + i).toArray(String[]::new))
                .select(IntStream.range(0, fields.length)
                        .mapToObj(i -> functions.col("c" + i).as(fields[i].name(), fields[i].metadata()))
                        .toArray(Column[]::new));
    }

    /** The rows of one partition. */
    private static final class Rows implements Scoring.Items<Row, Row> {
        private final StructType schema;
        private final Map<String, FeatureCodec> codecs;
        private final Outputs outputs;
        private final ModelSpec model;
        private final boolean skipInvalid;
        private long skipped;
        private String firstSkipped = "";

        Rows(
                StructType schema,
                Map<String, FeatureCodec> codecs,
                Outputs outputs,
                ModelSpec model,
                boolean skipInvalid) {
            this.schema = schema;
            this.codecs = codecs;
            this.outputs = outputs;
            this.model = model;
            this.skipInvalid = skipInvalid;
        }

        @Override
        public void pack(Row row, String input, ByteBuffer target) {
            FeatureCodec codec = requireNonNull(codecs.get(input));
            CentreCrop.pack(
                    codec,
                    row.get(schema.fieldIndex(codec.source().name())),
                    model.graph().shape(input),
                    target);
        }

        @Override
        public Row result(Row row, List<double[]> values) {
            return extend(row, outputs.values(values, model));
        }

        @Override
        public Optional<Row> invalid(Row row, long position, InvalidRowException problem) {
            if (outputs.keepsInvalid()) {
                return Optional.of(extend(row, outputs.valuesOfInvalid(problem.getMessage())));
            }
            String message = describe(row, position) + ": " + problem.getMessage();
            if (!skipInvalid) {
                throw new BadInputException(message, problem);
            }
            if (skipped++ == 0) {
                firstSkipped = message;
            }
            return Optional.empty();
        }

        private Row extend(Row row, List<@Nullable Object> added) {
            Object[] values = new Object[row.length() + added.size()];
            Arrays.setAll(values, i -> i < row.length() ? row.get(i) : added.get(i - row.length()));
            return RowFactory.create(values);
        }

        private String describe(Row row, long position) {
            String place = List.of(schema.fieldNames()).contains(FrameColumns.POSITION)
                    ? "row " + row.get(schema.fieldIndex(FrameColumns.POSITION))
                    : "row " + position + " of partition " + TaskContext.getPartitionId();
            Object path = FrameColumns.hasPaths(schema) ? row.get(schema.fieldIndex(FeatureColumn.PATH)) : null;
            return path == null ? place : place + " (" + path + ")";
        }

        void report() {
            if (skipped > 0) {
                LOG.warn("Skipped {} rows of this partition as invalid. The first is {}", skipped, firstSkipped);
            }
        }
    }
}
