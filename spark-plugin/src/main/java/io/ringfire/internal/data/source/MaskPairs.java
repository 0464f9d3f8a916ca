package io.ringfire.internal.data.source;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.data.FeatureColumn;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.LabelCodec;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.Metadata;

/** Pairs the files of the folders "images" and "masks" by name. An image tree shows those folders as two classes. */
public final class MaskPairs {
    private static final List<String> FOLDERS = List.of("images", "masks");
    private static final String NAME = "name";

    private MaskPairs() {}

    /** Whether a frame of an image tree has just those two folders. */
    public static boolean areIn(Dataset<Row> tree) {
        return List.of(tree.columns()).contains(FrameColumns.LABEL)
                && LabelCodec.namesInMetadata(tree.schema().apply(FrameColumns.LABEL))
                        .equals(FOLDERS);
    }

    /** The images alone, with no label. */
    public static Dataset<Row> images(Dataset<Row> tree) {
        return inFolder(tree, 0);
    }

    /** The images, each with its mask's bytes as the label. */
    public static Dataset<Row> paired(Dataset<Row> tree) {
        require(areIn(tree), "segmentation needs the two folders 'images' and 'masks', with files of the same names");
        Column name = functions
                .regexp_extract(functions.col(FeatureColumn.PATH), "(?s).*/(?:images|masks)/(.*?)(?:\\.\\w+)?$", 1)
                .as(NAME);
        List<String> odd = tree
                .groupBy(name)
                .agg(functions.expr("count(*) = 2 and sum(label) = 1").as("paired"))
                .where("not paired")
                .orderBy(NAME)
                .takeAsList(7)
                .stream()
                .map(row -> row.getString(0))
                .toList();
        require(
                odd.isEmpty(),
                "each name needs one file in 'images' and one in 'masks', but these have not: %s",
                String.join(", ", odd));
        return images(tree)
                .withColumn(NAME, name)
                .join(
                        inFolder(tree, 1).select(name, functions.col("image").as(FrameColumns.LABEL, Metadata.empty())),
                        NAME)
                .drop(NAME);
    }

    private static Dataset<Row> inFolder(Dataset<Row> tree, int index) {
        return tree.where(functions.col(FrameColumns.LABEL).equalTo(index)).drop(FrameColumns.LABEL);
    }
}
