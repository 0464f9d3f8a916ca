package io.ringfire.internal.scoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** A {@link PredictionFile} as CSV. */
final class CsvPredictions {
    private static final Pattern FORMULA = Pattern.compile("(?s)(?![+-]?\\d+(\\.\\d+)?\\z)( *[=+\\-@]|[\\t\\r\\n]).*");
    private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",\\r\\n]");

    private CsvPredictions() {}

    static void write(StructType schema, Iterator<Row> rows, OutputStream out) throws IOException {
        Writer text = new BufferedWriter(new OutputStreamWriter(out, UTF_8));
        text.write(Arrays.stream(schema.fieldNames())
                .map(CsvPredictions::cell)
                .collect(Collectors.joining(",", "", "\n")));
        while (rows.hasNext()) {
            Row row = rows.next();
            StringJoiner line = new StringJoiner(",", "", "\n");
            for (int i = 0; i < row.size(); i++) {
                line.add(row.get(i) instanceof String name ? cell(name) : Objects.toString(row.get(i), ""));
            }
            text.write(line.toString());
        }
        text.flush();
    }

    /** Quoted where CSV needs it, and with an apostrophe in front where a spreadsheet would run it as a formula. */
    private static String cell(String value) {
        String text = FORMULA.matcher(value).matches() ? "'" + value : value;
        return NEEDS_QUOTES.matcher(text).find() ? '"' + text.replace("\"", "\"\"") + '"' : text;
    }
}
