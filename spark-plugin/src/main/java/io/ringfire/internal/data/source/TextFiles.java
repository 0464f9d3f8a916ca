package io.ringfire.internal.data.source;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import java.io.IOException;
import java.text.DecimalFormatSymbols;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.csv.CSVOptions;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** One split of some CSV, TSV or JSON Lines files, read by Spark. Nothing is guessed: a file in another form is refused. */
public final class TextFiles {
    /** RFC 4180, with a header. */
    private static final Map<String, String> CSV_DEFAULTS = Map.of(
            "header",
            "true",
            "inferSchema",
            "true",
            "multiLine",
            "true",
            "escape",
            "\"",
            "mode",
            "FAILFAST",
            "ignoreLeadingWhiteSpace",
            "true",
            "ignoreTrailingWhiteSpace",
            "true");

    private static final String NUMBER_WITH_COMMA = "^[+-]?\\d+(,\\d+)?([eE][+-]?\\d+)?$";
    private static final String NOT_UTF_8 =
            "is not in the encoding that it was read with; save the file as UTF-8, or give its own, as in --csv-option encoding=windows-1252 or encoding=UTF-16";

    private TextFiles() {}

    /** With each row's {@link FrameColumns#POSITION}. {@code options} are those of Spark's CSV reader. */
    public static Dataset<Row> csv(SparkSession spark, ArrowFiles files, Map<String, String> options) {
        options.keySet()
                .forEach(key -> require(
                        CSVOptions.isValidOption(key),
                        "--csv-option %s is not an option of Spark's CSV reader, such as sep, encoding, locale, header or nullValue",
                        key));
        Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        all.putAll(CSV_DEFAULTS);
        all.put(
                options.containsKey("delimiter") ? "delimiter" : "sep",
                files.files().get(0).getPath().getName().matches("(?is).*\\.tsv(\\..*)?") ? "\t" : ",");
        // Without this, Spark takes a later file's columns by position, whatever its header says.
        all.put("enforceSchema", String.valueOf(files.files().size() == 1));
        all.putAll(options);
        String[] paths = SparkReaders.escaped(files.files());
        StructType inferred = reading(
                "CSV",
                "",
                () -> SparkReaders.of(spark, files).options(all).csv(paths).schema());
        // A byte order mark stays in the first name, and keeps that from being unquoted.
        String[] names = Arrays.stream(inferred.fieldNames())
                .map(name -> name.replaceFirst("^\ufeff(?:\"(.*)\"$)?", "$1"))
                .toArray(String[]::new);
        requireHeader(List.of(names), Boolean.parseBoolean(all.get("header")));
        // Spark drops the commas from a decimal, so that 1,5 would be 15.
        StructType schema = DataTypes.createStructType(Arrays.stream(inferred.fields())
                .map(field -> field.dataType() instanceof DecimalType
                        ? DataTypes.createStructField(field.name(), DataTypes.StringType, true)
                        : field)
                .toList());
        boolean decimalComma =
                DecimalFormatSymbols.getInstance(Locale.forLanguageTag(all.getOrDefault("locale", "en-US")))
                                .getDecimalSeparator()
                        == ',';
        String hint = "Each line must have the fields of the header, " + List.of(names)
                + ". If the first line is a title above the header, delete it";
        return reading(
                "CSV",
                hint,
                () -> checkText(
                        numbered(
                                SparkReaders.of(spark, files)
                                        .options(all)
                                        .schema(schema)
                                        .csv(paths),
                                names),
                        decimalComma));
    }

    /** With each row's {@link FrameColumns#POSITION}. */
    public static Dataset<Row> jsonLines(SparkSession spark, ArrowFiles files) {
        return reading("JSON Lines", "Each line must hold one whole JSON object, in UTF-8", () -> {
            Dataset<Row> frame =
                    SparkReaders.of(spark, files).option("mode", "FAILFAST").json(SparkReaders.escaped(files.files()));
            return numbered(frame, frame.columns());
        });
    }

    private static void requireHeader(List<String> names, boolean hasHeader) {
        require(!names.isEmpty(), "it has no header and no rows");
        String first = names.get(0);
        require(
                names.stream().noneMatch(name -> name.contains("\0") || name.contains("\ufffd")),
                "its header %s",
                NOT_UTF_8);
        require(
                names.size() > 1 || !first.contains(";"),
                "its header is the one field '%s', so semicolons seem to separate the fields; add --csv-option 'sep=;', and for decimal commas --csv-option locale=de-DE",
                first);
        require(
                names.size() > 1 || !first.matches("(?s).*[\t|].*"),
                "its header is the one field '%s', so commas do not seem to separate the fields; give the separator with --csv-option sep=..., or name a file with tabs *.tsv",
                first);
        require(
                !hasHeader || names.size() == 1 || !names.stream().skip(1).allMatch(name -> name.matches("_c\\d+")),
                "its first line has only '%s', which seems to be a title above the header; delete the lines above the header",
                first);
    }

    /** Leaves out rows whose fields are all empty, as spreadsheets add them. */
    private static Dataset<Row> numbered(Dataset<Row> scan, String[] names) {
        String[] read = scan.columns();
        Stream<Column> renamed = IntStream.range(0, read.length)
                .mapToObj(i -> FrameColumns.quoted(read[i]).as(names[i]));
        Column part =
                functions.struct(functions.col("_metadata.file_path"), functions.col("_metadata.file_block_start"));
        return Positions.add(scan.where(Arrays.stream(read)
                        .map(name -> FrameColumns.quoted(name).isNotNull())
                        .reduce(functions.lit(false), Column::or))
                .select(Stream.concat(
                                renamed,
                                Stream.of(
                                        part.as(Positions.PART),
                                        functions.monotonically_increasing_id().as(Positions.INDEX)))
                        .toArray(Column[]::new)));
    }

    /** Finds the text columns that are really numbers with commas, and those that were not decoded. */
    private static Dataset<Row> checkText(Dataset<Row> frame, boolean decimalComma) {
        List<String> texts = Arrays.stream(frame.schema().fields())
                .filter(field -> field.dataType() instanceof StringType)
                .map(StructField::name)
                .toList();
        if (texts.isEmpty()) {
            return frame;
        }
        Row found = frame.select(texts.stream()
                        .map(FrameColumns::quoted)
                        .map(text -> functions.struct(
                                functions.max(text.contains("\ufffd")),
                                functions.min(text.rlike(NUMBER_WITH_COMMA)),
                                functions.max(functions.when(text.contains(","), text))))
                        .toArray(Column[]::new))
                .first();
        return frame.select(Arrays.stream(frame.columns())
                .map(name -> {
                    Row facts = texts.contains(name) ? found.getStruct(texts.indexOf(name)) : null;
                    if (facts != null && !facts.isNullAt(0) && facts.getBoolean(0)) {
                        return FrameColumns.unreadable(name, NOT_UTF_8);
                    }
                    if (facts == null || facts.isNullAt(2) || !facts.getBoolean(1)) {
                        return FrameColumns.quoted(name);
                    }
                    return decimalComma
                            ? functions
                                    .translate(FrameColumns.quoted(name), ",", ".")
                                    .cast("double")
                                    .as(name)
                            : FrameColumns.unreadable(
                                    name,
                                    "holds numbers with commas, such as '" + facts.get(2)
                                            + "'; for decimal commas add --csv-option locale=de-DE, or else save the numbers without separators");
                })
                .toArray(Column[]::new));
    }

    /** Spark reports a malformed file or a bad option as a failed job, with the cause at the bottom. */
    private static <T> T reading(String format, String hint, Supplier<T> jobs) {
        try {
            return SparkInternals.unwrapping(jobs);
        } catch (Exception e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            if (SparkInternals.isBadInput(e)
                    || e instanceof CancellationException
                    || cause instanceof Error
                    || (cause instanceof IOException
                            && !String.valueOf(e.getMessage()).contains("Malformed"))) {
                throw e;
            }
            throw new BadInputException(
                    "cannot read it as %s: %.300s%s"
                            .formatted(
                                    format,
                                    String.valueOf(cause.getMessage())
                                            .lines()
                                            .findFirst()
                                            .orElse(""),
                                    hint.isEmpty() ? "" : ". " + hint),
                    e);
        }
    }
}
