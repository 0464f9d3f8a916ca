package io.ringfire.internal.scoring;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FeatureColumn;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.scoring.FrameScoring.Output;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** Scores a source with a segmenter, and writes a PNG for each row into a folder. */
public record MaskFiles(SharedModel model, FrameScoring.Reading reading, DeviceRequest request, int batchSize) {
    private static final String MASK = "_ringfire_mask";
    private static final String ERROR = "_ringfire_error";

    /** Each file is named after its image's, or with no paths after the row's value in the column {@code id}. */
    public PredictionFile.Totals write(Dataset<Row> frame, String id, Folder folder) {
        boolean paths = FrameColumns.hasPaths(frame.schema()) && id.equals(FrameColumns.POSITION);
        Outputs outputs = Outputs.of(
                reading.skipInvalid()
                        ? Map.of(Output.PREDICTION, MASK, Output.ERROR, ERROR)
                        : Map.of(Output.PREDICTION, MASK),
                List.of(),
                List.of());
        Dataset<Row> masks = FrameScoring.transform(frame, model, reading, outputs, request, batchSize)
                .select(FrameColumns.quoted(paths ? FeatureColumn.PATH : id).cast("string"), functions.col(MASK));
        Set<String> written = new HashSet<>();
        return SparkInternals.unwrapping(() -> {
            long invalid = 0;
            for (Iterator<Row> rows = masks.toLocalIterator(); rows.hasNext(); ) {
                Row row = rows.next();
                if (row.isNullAt(1)) {
                    invalid++;
                    continue;
                }
                String source = String.valueOf(row.get(0));
                String name = (paths ? source.replaceFirst("(?s).*/", "").replaceFirst("\\.\\w+$", "") : source)
                                .replaceAll("[/\\\\:]", "_")
                        + ".png";
                require(
                        written.add(name),
                        "two rows would both be written to %s; name them apart with --id-col",
                        folder.child(name));
                folder.write(name, out -> out.write(row.<byte[]>getAs(1)));
            }
            return new PredictionFile.Totals(written.size(), invalid, Map.of());
        });
    }
}
