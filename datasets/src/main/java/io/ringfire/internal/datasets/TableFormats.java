package io.ringfire.internal.datasets;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.AccessControlException;

/** Recognises Delta, Iceberg and Hudi tables. Their folders also hold old versions' rows, which only their logs tell apart. */
final class TableFormats {
    private TableFormats() {}

    /** Throws if any folder above these Parquet files is such a table. */
    static void refuseAround(FileSystem fs, List<FileStatus> files) {
        Set<Path> seen = new HashSet<>();
        for (FileStatus file : files) {
            for (Path folder = file.getPath().getParent();
                    folder != null && seen.add(folder);
                    folder = folder.getParent()) {
                String format = formatOf(fs, folder);
                if (!format.isEmpty()) {
                    throw new DataException(
                            "%s is a table of %s, whose files include rows of other versions; read it with spark.read().format(\"%s\") in a job, or export it as Parquet"
                                    .formatted(folder, format, format.toLowerCase(Locale.ROOT)));
                }
            }
        }
    }

    private static String formatOf(FileSystem fs, Path folder) {
        try {
            Path metadata = new Path(folder, "metadata");
            if (fs.exists(new Path(folder, "_delta_log"))) {
                return "Delta";
            }
            if (fs.exists(new Path(folder, ".hoodie"))) {
                return "Hudi";
            }
            return fs.exists(metadata)
                            && Arrays.stream(fs.listStatus(metadata))
                                    .anyMatch(file -> file.getPath().getName().matches(".*\\.metadata\\.json(\\.gz)?"))
                    ? "Iceberg"
                    : "";
        } catch (AccessControlException | AccessDeniedException e) {
            // A user may be allowed to read the data, but not the folders above it.
            return "";
        } catch (IOException e) {
            throw Storage.failure("list", folder, e);
        }
    }
}
