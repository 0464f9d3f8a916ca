package io.ringfire.internal.data;

import io.ringfire.internal.compat.SparkInternals;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the string columns of a table that hold numbers or dates, as a file's reader leaves them when some cells say "NA". */
final class TextColumns {
    /** What files have in place of a missing value. */
    static final String MISSING_MARKS = "(?i)^\\s*(|na|n/a|#n/a|nan|nat|null|none|nil|\\?|-|\\.)\\s*$";

    private static final Logger LOG = LoggerFactory.getLogger(TextColumns.class);
    private static final String ISO_DATE = "^\\d{4}-\\d\\d-\\d\\d";

    /** Such as $1,200, 12% and 01/02/2024. */
    private static final String LIKE_A_NUMBER = "^\\W{0,2}\\d[\\d,./: ]*\\W?$";

    private static final double MOST = 0.9;

    private TextColumns() {}

    /** Null where a text is no number. */
    static Column number(String name) {
        return tryCast(name, "double");
    }

    /** Null where a text is no date or timestamp of ISO 8601. */
    static Column time(String name) {
        return functions.when(FrameColumns.quoted(name).cast("string").rlike(ISO_DATE), tryCast(name, "timestamp_ntz"));
    }

    private static Column tryCast(String name, String type) {
        return functions.expr("try_cast(cast(`" + name.replace("`", "``") + "` as string) as " + type + ")");
    }

    /** Numbers count only with fractions or missing marks among them, since other digits may be codes. It warns of near misses. */
    static Map<String, DataType> meantTypes(Dataset<?> frame, List<String> columns) {
        List<String> texts = columns.stream()
                .filter(name -> FrameColumns.field(frame.schema(), name).dataType() instanceof StringType)
                .toList();
        Map<String, DataType> types = new HashMap<>();
        if (texts.isEmpty()) {
            return types;
        }
        Row all = SparkInternals.unwrapping(
                () -> frame.select(texts.stream().map(TextColumns::facts).toArray(Column[]::new))
                        .first());
        for (int i = 0; i < texts.size(); i++) {
            Row facts = all.getStruct(i);
            Predicate<String> holds = fact -> Objects.equals(facts.getAs(fact), true);
            if (holds.test("numbers") || holds.test("times")) {
                types.put(texts.get(i), holds.test("numbers") ? DataTypes.DoubleType : DataTypes.TimestampNTZType);
            } else if (holds.test("nearMiss")) {
                LOG.warn(
                        "The column '{}' looks like numbers or dates, but has values such as '{}', so it is read as categories. Cast it, or give --csv-option nullValue=... or dateFormat=...",
                        texts.get(i),
                        facts.<String>getAs("odd"));
            }
        }
        return types;
    }

    private static Column facts(String name) {
        Column text = FrameColumns.quoted(name);
        Column mark = text.rlike(MISSING_MARKS);
        UnaryOperator<Column> ofValues = fact -> functions.when(functions.not(mark), fact);
        Column odd = functions.max(ofValues.apply(functions.when(number(name).isNull(), text)));
        return functions.struct(
                odd.as("odd"),
                functions
                        .min(ofValues.apply(number(name).isNotNull()))
                        .and(functions.max(mark.or(text.contains("."))))
                        .as("numbers"),
                functions.min(ofValues.apply(time(name).isNotNull())).as("times"),
                functions
                        .avg(ofValues.apply(text.rlike(LIKE_A_NUMBER).cast("int")))
                        .gt(MOST)
                        .and(odd.isNotNull())
                        .as("nearMiss"));
    }
}
