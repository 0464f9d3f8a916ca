package io.ringfire.internal.scoring;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.data.LabelNames;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a DataFrame's labels comparable with a classifier's predictions, which are indices of the model's classes. Spark's
 * evaluators compare only numbers.
 *
 * @param indexColumn gets each label's index; empty for none
 */
public record LabelAlignment(String labelColumn, String indexColumn, List<String> classes) {
    private static final Logger LOG = LoggerFactory.getLogger(LabelAlignment.class);

    /** Null if the data has no such column of classes. */
    private @Nullable StructField label(StructType schema) {
        List<StructField> named = Arrays.stream(schema.fields())
                .filter(field -> field.name().equals(labelColumn))
                .toList();
        return named.size() == 1 && LabelCodec.isSupported(named.get(0)) ? named.get(0) : null;
    }

    /** The model's classes and then the column's others, if the column numbers the same classes differently; else empty. */
    private List<String> renumbered(StructField label) {
        List<String> own = new LabelNames(label).own();
        Set<String> known = Set.copyOf(classes);
        return Collections.disjoint(known, own) || Collections.indexOfSubList(classes, own) == 0
                ? List.of()
                : Stream.concat(classes.stream(), own.stream().filter(name -> !known.contains(name)))
                        .toList();
    }

    public StructType applyTo(StructType schema) {
        StructField label = label(schema);
        if (label == null) {
            return schema;
        }
        List<String> names = renumbered(label);
        StructType aligned = DataTypes.createStructType(Arrays.stream(schema.fields())
                .map(field -> field.equals(label) && !names.isEmpty()
                        ? DataTypes.createStructField(labelColumn, label.dataType(), true, LabelCodec.metadata(names))
                        : field)
                .toList());
        require(
                !List.of(schema.fieldNames()).contains(indexColumn),
                "the column '%s' exists already; drop it, or give labelIndexCol another name",
                indexColumn);
        return indexColumn.isEmpty()
                ? aligned
                : aligned.add(indexColumn, DataTypes.DoubleType, true, LabelCodec.metadata(classes));
    }

    public Dataset<Row> applyTo(Dataset<Row> frame) {
        StructType aligned = applyTo(frame.schema());
        StructField label = label(frame.schema());
        if (label == null) {
            return frame;
        }
        Dataset<Row> result = frame;
        LabelCodec codec = LabelCodec.of(label, classes);
        int unknown = classes.size();
        if (!indexColumn.isEmpty()) {
            UDF1<@Nullable Object, @Nullable Double> index = value -> codec.isMissing(value)
                    ? null
                    : (Double) (double) (codec.indexOf(value) < 0 ? unknown : codec.indexOf(value));
            result = result.select(
                    functions.col("*"),
                    functions
                            .udf(index, DataTypes.DoubleType)
                            .apply(FrameColumns.quoted(labelColumn))
                            .as(indexColumn, aligned.apply(indexColumn).metadata()));
        } else if (new LabelNames(label).arePlainNumbers() && LabelNames.areOtherNumbers(classes)) {
            LOG.warn(
                    "The column '{}' holds numbers, and so do the names of the classes, {}, but a prediction is a class's position. For Spark's evaluators, use setLabelIndexCol",
                    labelColumn,
                    LabelCodec.some(classes));
        }
        List<String> names = renumbered(label);
        if (names.isEmpty()) {
            return result;
        }
        Map<String, Integer> indices = new HashMap<>();
        names.forEach(name -> indices.put(name, indices.size()));
        int[] mapping = new LabelNames(label)
                .own().stream()
                        .mapToInt(name -> requireNonNull(indices.get(name)))
                        .toArray();
        return result.withColumn(
                        labelColumn,
                        functions
                                .get(
                                        functions.lit(mapping),
                                        FrameColumns.quoted(labelColumn).cast("int"))
                                .cast(label.dataType()))
                .withMetadata(labelColumn, LabelCodec.metadata(names));
    }
}
