package io.ringfire.internal.scoring;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.data.FeatureCodec;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.InvalidRowException;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.datasets.RowLayout;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns when a model that was trained on pixel bytes gets floats from 0 to 1, which it would take for a black image. */
final class PixelRange {
    private static final Logger LOG = LoggerFactory.getLogger(PixelRange.class);
    static final int ROWS_CHECKED = 16;
    private static volatile String lastWarnedOf = "";

    private final SharedModel model;
    private int checked;

    PixelRange(SharedModel model) {
        this.model = model;
    }

    boolean applies(String input, FeatureCodec codec) {
        return codec.source().elementType() == ElementType.FLOAT32
                && model.spec().origin(input).pixelBytes();
    }

    void check(String input, FeatureCodec codec, byte[] packed) {
        if (checked >= ROWS_CHECKED || !applies(input, codec)) {
            return;
        }
        checked++;
        double[] values = DataType.F32.decode(RowLayout.view(packed));
        if (Arrays.stream(values).allMatch(value -> value <= 1)
                && Arrays.stream(values).anyMatch(value -> value != 0)) {
            warnOnce(codec);
        }
    }

    private void warnOnce(FeatureCodec codec) {
        synchronized (PixelRange.class) {
            if (!lastWarnedOf.equals(model.id())) {
                lastWarnedOf = model.id();
                LOG.warn(
                        "The column '{}' holds floats of at most 1, but the model was trained on pixels from 0 to 255, and sees these as black; multiply them by 255",
                        codec.source().name());
            }
        }
    }

    /** Checks the first rows on the driver, whose log is the one that a user of the command line sees. */
    void checkFirstRows(Dataset<Row> frame, String input, FeatureCodec codec) {
        for (Row row : applies(input, codec)
                ? frame.select(FrameColumns.quoted(codec.source().name())).takeAsList(ROWS_CHECKED)
                : List.<Row>of()) {
            try {
                check(input, codec, codec.pack(row.get(0)));
            } catch (InvalidRowException e) {
                // Scoring meets the row again, and reports it.
            }
        }
    }
}
