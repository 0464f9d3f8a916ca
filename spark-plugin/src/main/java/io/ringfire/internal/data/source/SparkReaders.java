package io.ringfire.internal.data.source;

import io.ringfire.internal.datasets.Utf8LocalFileSystem;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.SparkSession;

/** Points Spark's own readers at exactly the files that were listed. */
final class SparkReaders {
    private SparkReaders() {}

    static DataFrameReader of(SparkSession spark, ArrowFiles files) {
        DataFrameReader reader = spark.read().options(Utf8LocalFileSystem.settings());
        // Folders such as label=3 below it then become columns.
        return files.source().equals(files.files().get(0).getPath())
                ? reader
                : reader.option("basePath", files.source().toString());
    }

    /** Spark takes each path for a glob. */
    static String[] escaped(List<FileStatus> files) {
        return files.stream()
                .map(file -> file.getPath().toString().replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0"))
                .toArray(String[]::new);
    }
}
