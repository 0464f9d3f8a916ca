package io.ringfire.internal.report.html;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.compat.InterruptibleRows;
import io.ringfire.internal.data.FeatureCodec;
import io.ringfire.internal.data.FeatureColumn;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.Inputs;
import io.ringfire.internal.data.InvalidRowException;
import io.ringfire.internal.data.RowSet;
import io.ringfire.internal.datasets.PackedRow;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.scoring.CentreCrop;
import io.ringfire.internal.scoring.FrameScoring;
import io.ringfire.internal.scoring.Outputs;
import io.ringfire.internal.scoring.Scoring;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Rows on which to evaluate a model, from a DataFrame or from the command line's data.
 *
 * @param types how each input that the model needs is packed
 * @param skipInvalid whether rows that cannot be scored are counted, and not refused
 */
record ExampleSource(JavaRDD<Example> rows, Map<String, DataType> types, boolean skipInvalid) {
    static ExampleSource of(SparkSession spark, RowSet split, ModelSpec model, double fraction) {
        RowLayout layout = split.layout();
        Map<String, io.ringfire.internal.datasets.Column> columns = new HashMap<>(Inputs.match(model.graph(), layout));
        columns.keySet().retainAll(Scoring.neededInputs(model.graph()));
        io.ringfire.internal.datasets.Column label = layout.label().orElseThrow();
        JavaRDD<PackedRow> rows = fraction < 1 ? split.rdd(spark).sample(false, fraction, 0) : split.rdd(spark);
        return new ExampleSource(
                rows.map(row -> new Example(
                        "row " + row.id(),
                        cropped(mapValues(columns, column -> slice(row, layout, column)), model),
                        numbers(
                                model.task() instanceof Task.Segmentation
                                        ? CentreCrop.cut(
                                                slice(row, layout, label),
                                                Inputs.shape(label),
                                                MaskOutcomes.shape(model))
                                        : slice(row, layout, label),
                                Inputs.type(label)),
                        null)),
                mapValues(columns, Inputs::type),
                true);
    }

    private static Map<String, byte[]> cropped(Map<String, byte[]> inputs, ModelSpec model) {
        inputs.replaceAll((input, image) ->
                CentreCrop.cut(image, model.readShape(input), model.graph().shape(input)));
        return inputs;
    }

    private static byte[] slice(PackedRow row, RowLayout layout, io.ringfire.internal.datasets.Column column) {
        int offset = layout.offset(column.name());
        return Arrays.copyOfRange(row.content(), offset, offset + column.width());
    }

    static double[] numbers(byte[] packed, DataType type) {
        ByteBuffer view = RowLayout.view(packed);
        double[] values = new double[type == DataType.U8 ? packed.length : packed.length / Integer.BYTES];
        for (int i = 0; i < values.length; i++) {
            values[i] = type == DataType.U8
                    ? Byte.toUnsignedInt(view.get())
                    : type == DataType.I32 ? (double) view.getInt() : view.getFloat();
        }
        return values;
    }

    /** {@code label} is null for rows that have none. Rows are named by a column "path" or "id", if there is one. */
    static ExampleSource of(Dataset<?> frame, ModelParts model, @Nullable String label) {
        ModelSpec spec = model.trained().spec();
        StructType schema = frame.schema();
        Map<String, FeatureCodec> codecs =
                FrameScoring.codecs(schema, spec, model.reading(), Outputs.of(Map.of(), List.of(), List.of()));
        LabelReader labelReader = label == null ? null : new LabelReader(spec, frame, label);
        List<String> present = List.of(schema.fieldNames());
        String naming = FrameColumns.hasPaths(schema)
                ? FeatureColumn.PATH
                : present.contains(RowLayout.ID) ? RowLayout.ID : null;
        JavaRDD<Row> rows = InterruptibleRows.rows(frame.select(Stream.concat(
                        codecs.values().stream().map(codec -> codec.source().name()), Stream.of(label, naming))
                .filter(Objects::nonNull)
                .distinct()
                .map(FrameColumns::quoted)
                .toArray(org.apache.spark.sql.Column[]::new)));
        return new ExampleSource(
                rows.map(row -> {
                    String name = naming == null
                            ? ""
                            : (naming.equals(RowLayout.ID) ? "id " : "") + row.<Object>getAs(naming);
                    double[] truth = labelReader == null ? new double[0] : labelReader.of(row);
                    try {
                        return new Example(
                                name,
                                cropped(
                                        mapValues(
                                                codecs,
                                                codec -> codec.pack(
                                                        row.getAs(codec.source().name()))),
                                        spec),
                                truth,
                                null);
                    } catch (InvalidRowException e) {
                        return new Example(name, Map.of(), truth, e);
                    }
                }),
                mapValues(codecs, codec -> Inputs.type(codec.type())),
                model.reading().skipInvalid());
    }

    private static <A, B> Map<String, B> mapValues(Map<String, A> map, Function<A, B> change) {
        return map.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, entry -> change.apply(entry.getValue())));
    }
}
