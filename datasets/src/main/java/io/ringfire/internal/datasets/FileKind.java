package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** What a file holds, going by its extension or else its first bytes. The kinds of data are in order of preference. */
public enum FileKind {
    PARQUET("Parquet"),
    ARROW("Arrow"),
    CSV("CSV"),
    JSON_LINES("JSON Lines"),
    IMAGE("images"),
    OTHER("other files");

    private static final String READABLE =
            "Ringfire reads images (PNG, JPEG, BMP, GIF, TIFF, WebP), Parquet, Arrow, CSV, TSV,"
                    + " JSON Lines, CIFAR's binary files and its own folders";
    private static final int MARK_BYTES = 264;

    /** By a pattern that matches the end of a file's name, or {@code mark:} and its first bytes. */
    private static final List<Map.Entry<String, String>> UNREADABLE = List.of(
            Map.entry("\\.(xlsx?|ods)", "a spreadsheet; save it as CSV"),
            Map.entry(
                    "\\.np[yz]|mark:\u0093NUMPY.*",
                    "a NumPy file (npy or npz); save its arrays as Parquet, with pyarrow"),
            Map.entry("\\.zip|mark:PK\3\4.*", "a zip archive; unpack it"),
            Map.entry("\\.(tar(\\.\\w+)?|tgz)|mark:.{257}ustar.*", "a tar archive; unpack it"),
            Map.entry("\\.br", "compressed with Brotli; unpack it"),
            Map.entry("\\.(gz|bz2|xz|zst|7z|rar)", "compressed; unpack it"),
            Map.entry("\\.(h5|hdf5)|mark:\u0089HDF.*", "an HDF5 file; save its arrays as Parquet"),
            Map.entry("\\.(pkl|pickle|pth?)", "a Python pickle; save its arrays as Parquet"),
            Map.entry(
                    "\\.(tfrecords?|avro|orc)", "a TFRecord, Avro or ORC file; read it with Spark, and write Parquet"));

    private final String title;

    FileKind(String title) {
        this.title = title;
    }

    public static FileKind of(FileSystem fs, FileStatus file) {
        String name = file.getPath().getName();
        // Formats that cannot be decoded count too, so that they are reported and not lost.
        if (name.matches("(?is).*\\.(png|jpe?g|jpe|jfif|bmp|gif|tiff?|webp|p[pg]m|heic|avif)")) {
            return IMAGE;
        }
        if (name.matches("(?is).*\\.[ct]sv(\\.gz|\\.bz2)?")) {
            return CSV;
        }
        if (name.matches("(?is).*\\.(jsonl?|ndjson)(\\.gz|\\.bz2)?")) {
            return JSON_LINES;
        }
        if (name.matches("(?is).*\\.parquet")) {
            return PARQUET;
        }
        byte[] start = start(fs, file);
        String mark = new String(start, ISO_8859_1);
        if (mark.startsWith("PAR1")) {
            return PARQUET;
        }
        if (ImageMarks.formatOf(start).isPresent()) {
            return IMAGE;
        }
        // An old stream has no mark. It starts with the length of its schema, and then that FlatBuffer's small root
        // offset.
        return mark.matches("(?s)(ARROW1|\377\377\377\377|[^\0].[\0-\17]\0[^\0]\0\0\0).*")
                        || name.matches("(?is).*\\.(arrows?|feather)")
                ? ARROW
                : OTHER;
    }

    /** The refusal of a path where none of the files can be read. */
    static DataException refusal(FileSystem fs, Path path, List<FileStatus> files) {
        for (FileStatus file : files) {
            String mark = "mark:" + new String(start(fs, file), ISO_8859_1);
            for (Map.Entry<String, String> known : UNREADABLE) {
                if (file.getPath().getName().matches("(?is).*(" + known.getKey() + ")")
                        || mark.matches("(?s)" + known.getKey())) {
                    return new DataException(file.getPath() + " is " + known.getValue() + ". " + READABLE);
                }
            }
        }
        return new DataException(
                path + " holds no data of a known kind; check the path, and name a text table *.csv. " + READABLE);
    }

    private static byte[] start(FileSystem fs, FileStatus file) {
        return Storage.read(fs, file.getPath(), 0, (int) Math.min(MARK_BYTES, file.getLen()));
    }

    public boolean isText() {
        return this == CSV || this == JSON_LINES;
    }

    @Override
    public String toString() {
        return title;
    }
}
