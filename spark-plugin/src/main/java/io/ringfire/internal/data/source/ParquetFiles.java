package io.ringfire.internal.data.source;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.datasets.Storage;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** One split of some Parquet files, read by Spark, with the class names that Hugging Face left in them. */
public final class ParquetFiles {
    private ParquetFiles() {}

    /** With each row's {@link FrameColumns#POSITION}, counting through the files in order of name. */
    public static Dataset<Row> read(SparkSession spark, Path path, String split) {
        Configuration conf = SparkInternals.hadoop(spark).value();
        ArrowFiles files = ArrowFiles.listPartitioned(conf, path).select(split);
        Map<String, List<String>> classNames = new HashMap<>(files.classNames());
        // Spark would find a damaged file only in a task, and not call it bad input.
        for (FileStatus file : files.files()) {
            ArrowFiles.classNamesIn(file.getPath(), metadata(conf, file))
                    .forEach((column, names) -> BadInputException.require(
                            classNames.computeIfAbsent(column, unused -> names).equals(names),
                            "%s has other class names for '%s' than the files beside it; read them apart",
                            file.getPath(),
                            column));
        }
        DataFrameReader reader = spark.read();
        if (Storage.existing(Storage.of(conf, path), path).isDirectory()) {
            reader.option("basePath", path.toString());
        }
        Dataset<Row> frame = Positions.add(
                reader.parquet(files.files().stream()
                        .map(file -> file.getPath().toString().replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0"))
                        .toArray(String[]::new)),
                functions.col("_metadata.file_path"),
                functions.col("_metadata.row_index"));
        for (String column : frame.columns()) {
            List<String> names = classNames.get(column);
            if (names != null) {
                frame = frame.withMetadata(column, LabelCodec.metadata(names));
            }
        }
        return frame;
    }

    private static Map<String, String> metadata(Configuration conf, FileStatus file) {
        try (ParquetFileReader reader = ParquetFileReader.open(HadoopInputFile.fromStatus(file, conf))) {
            return reader.getFileMetaData().getKeyValueMetaData();
        } catch (IOException | RuntimeException e) {
            throw new BadInputException(
                    "cannot read " + file.getPath() + " as Parquet ("
                            + String.valueOf(e.getMessage()).lines().findFirst().orElse("")
                            + "); restore it, or move it away",
                    e);
        }
    }
}
