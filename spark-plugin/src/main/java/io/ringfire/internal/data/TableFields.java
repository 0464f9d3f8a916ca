package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.TableField;
import io.ringfire.internal.graph.TableField.Part;
import io.ringfire.internal.graph.TableOp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.attribute.Attribute;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the fields of a table from its training rows. The result does not depend on their order or partitioning. */
public final class TableFields {
    private static final Logger LOG = LoggerFactory.getLogger(TableFields.class);

    /** Half of the knots are quantiles of the rows, and half of the distinct values, so that rare values are told apart too. */
    private static final int QUANTILES = 32;

    private static final int SAMPLE_CELLS = 4_000_000;
    private static final int SAMPLE_ROWS = 100_000;

    /** In one column. The commonest keep their ids. */
    private static final int MAX_CATEGORIES = 1 << 21;

    private TableFields() {}

    /** Whether all of those columns can be features of a table. */
    public static boolean suit(StructType schema, List<String> columns) {
        return !columns.isEmpty()
                && columns.stream()
                        .noneMatch(name -> parts(schema.apply(name).dataType()).isEmpty());
    }

    /** All columns but those, which may hold nulls. */
    public static List<String> columnsBut(StructType schema, Stream<@Nullable String> taken) {
        Set<@Nullable String> others = taken.collect(Collectors.toCollection(HashSet::new));
        return Stream.of(schema.fieldNames())
                .filter(name -> !others.contains(name) && !name.equals(FrameColumns.POSITION))
                .toList();
    }

    private static List<Part> parts(DataType type) {
        if (TableCodec.isTime(type)) {
            return List.of(Part.TIME, Part.MONTH, Part.WEEKDAY, Part.HOUR);
        }
        if (type instanceof NumericType) {
            return List.of(Part.NUMBER);
        }
        return type instanceof StringType || type.equals(DataTypes.BooleanType) ? List.of(Part.CATEGORY) : List.of();
    }

    /** The network with its table's fields filled in, unless it has no table or has them already. */
    public static Graph complete(Graph network, Dataset<?> frame, List<String> columns) {
        if (TableOp.in(network).filter(table -> !table.isComplete()).isEmpty()) {
            return network;
        }
        Map<String, DataType> meant = TextColumns.meantTypes(frame, columns);
        List<TableField> blank = new ArrayList<>();
        for (String name : columns) {
            StructField column = FrameColumns.field(frame.schema(), name);
            require(
                    !parts(column.dataType()).isEmpty(),
                    "a table's features are numbers, strings, booleans, dates and timestamps, but the column '%s' has the type %s; leave it out",
                    name,
                    column.dataType().simpleString());
            (isCategory(column, frame.schema())
                            ? List.of(Part.CATEGORY)
                            : parts(meant.getOrDefault(name, column.dataType())))
                    .forEach(part -> blank.add(
                            new TableField(name, part, part.isNumber() ? List.of(0.0) : List.of(), List.of())));
        }
        Map<Boolean, List<TableField>> byKind = blank.stream()
                .collect(Collectors.partitioningBy(field -> field.part().isNumber()));
        List<TableField> fields = Stream.concat(
                        numbers(frame, requireNonNull(byKind.get(true))),
                        categories(frame, requireNonNull(byKind.get(false))))
                .toList();
        List<String> unused = columns.stream()
                .filter(name ->
                        fields.stream().noneMatch(field -> field.column().equals(name)))
                .toList();
        require(
                !fields.isEmpty(),
                "the table has no column to learn from: in %s, all values are equal or null, or they are categories that never repeat",
                columns);
        if (!unused.isEmpty()) {
            LOG.warn(
                    "These columns are left out, as their values are all equal or null, or are categories that never repeat: {}",
                    LabelCodec.some(unused));
        }
        Function<Boolean, List<String>> names = numbers -> fields.stream()
                .filter(field -> numbers ? field.part().isNumber() : field.part() == Part.CATEGORY)
                .map(TableField::column)
                .toList();
        LOG.info(
                "The table's numbers are [{}], and its categories [{}]",
                LabelCodec.some(names.apply(true)),
                LabelCodec.some(names.apply(false)));
        return TableOp.withFields(network, fields);
    }

    /** Whether a column of numbers names things: by its ML attribute, or by a name such as user_id, userId, or pandas' blank one. */
    private static boolean isCategory(StructField column, StructType schema) {
        if (!(column.dataType() instanceof NumericType)) {
            return false;
        }
        return column.name().matches("(?i:(.*[^a-z])?id)|.*[a-z]I[dD]|Unnamed: 0")
                || (column.name().equals("_c0") && !List.of(schema.fieldNames()).contains("_c1"))
                || Attribute.fromStructField(column).isNominal();
    }

    private static Stream<TableField> numbers(Dataset<?> frame, List<TableField> blank) {
        if (blank.isEmpty()) {
            return Stream.empty();
        }
        Column values = functions.array(blank.stream()
                .map(field -> functions.coalesce(TableCodec.value(frame.schema(), field), functions.lit(Double.NaN)))
                .toArray(Column[]::new));
        List<double[]> sample = SparkInternals.unwrapping(() -> frame.select(values.as("values"))
                        .orderBy(functions.xxhash64(functions.col("values")))
                        .limit(Math.min(SAMPLE_ROWS, SAMPLE_CELLS / blank.size()))
                        .collectAsList())
                .stream()
                .map(row -> row.<Double>getList(0).stream()
                        .mapToDouble(value -> value)
                        .toArray())
                .toList();
        return IntStream.range(0, blank.size()).boxed().flatMap(i -> {
            double[] sorted = sample.stream()
                    .mapToDouble(row -> row[i] + 0.0)
                    .filter(Double::isFinite)
                    .sorted()
                    .toArray();
            List<Double> knots = DoubleStream.concat(
                            quantiles(sorted),
                            quantiles(Arrays.stream(sorted).distinct().toArray()))
                    .sorted()
                    .distinct()
                    .boxed()
                    .toList();
            // One value still tells something if it is sometimes missing.
            return knots.size() > (sorted.length < sample.size() ? 0 : 1)
                    ? Stream.of(
                            new TableField(blank.get(i).column(), blank.get(i).part(), knots, List.of()))
                    : Stream.empty();
        });
    }

    private static DoubleStream quantiles(double[] sorted) {
        return IntStream.rangeClosed(0, sorted.length == 0 ? -1 : QUANTILES)
                .mapToDouble(i -> sorted[(int) ((sorted.length - 1L) * i / QUANTILES)]);
    }

    /** A category that occurs once gets no id. So training also learns the id that unseen categories get. */
    private static Stream<TableField> categories(Dataset<?> frame, List<TableField> blank) {
        if (blank.isEmpty()) {
            return Stream.empty();
        }
        Column values = functions.array(blank.stream()
                .map(field -> TableCodec.value(frame.schema(), field))
                .toArray(Column[]::new));
        Map<Integer, List<Row>> counts = SparkInternals.unwrapping(() -> frame.select(functions.posexplode(values))
                        .groupBy("pos", "col")
                        .count()
                        .where("count > 1")
                        .selectExpr(
                                "pos", "col", "row_number() over (partition by pos order by count desc, col) as rank")
                        .where("rank <= " + MAX_CATEGORIES)
                        .collectAsList())
                .stream()
                .collect(Collectors.groupingBy(row -> row.getInt(0)));
        return IntStream.range(0, blank.size())
                .filter(i -> counts.getOrDefault(i, List.of()).size() > 1)
                .mapToObj(i -> new TableField(
                        blank.get(i).column(),
                        blank.get(i).part(),
                        List.of(),
                        requireNonNull(counts.get(i)).stream()
                                .filter(row -> !row.isNullAt(1))
                                .map(row -> row.getString(1))
                                .sorted()
                                .toList()));
    }
}
