package io.ringfire.internal.datasets.arrow;

import io.ringfire.internal.datasets.FileTree;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The data files of one split, in row order.
 *
 * @param classNames by column, from a Hugging Face {@code dataset_info.json}
 */
public record ArrowFiles(Path source, List<FileStatus> files, Map<String, List<String>> classNames) {
    private static final Pattern NOT_DATA =
            Pattern.compile("[._].*|(?i:readme|license)(\\.(md|txt))?|dataset_info\\.json", Pattern.DOTALL);
    private static final Pattern BETWEEN_WORDS = Pattern.compile("\\P{L}+");

    /**
     * Lists a file, a Hugging Face {@code save_to_disk} folder, or any other folder with all below it. In the last, names
     * that start with a dot or an underscore, a README and a LICENSE are skipped, and a word such as "train" or "test"
     * in the name of a sub-folder or a file gives its split.
     */
    public static Splits<ArrowFiles> list(Configuration conf, Path path) {
        return list(conf, path, false);
    }

    /** The same for Parquet files, whose reader takes columns from folders named like {@code label=3}. */
    public static Splits<ArrowFiles> listPartitioned(Configuration conf, Path path) {
        return list(conf, path, true);
    }

    /** By column, the class names that Hugging Face left in the metadata of an Arrow or Parquet file. */
    public static Map<String, List<String>> classNamesIn(Path file, Map<String, String> metadata) {
        return ArrowFormatException.at(file::toString, () -> HuggingFace.classNamesInSchema(metadata));
    }

    private static Splits<ArrowFiles> list(Configuration conf, Path path, boolean partitioned) {
        FileSystem fs = Storage.of(conf, path);
        FileStatus root = Storage.existing(fs, path);
        if (!root.isDirectory()) {
            return new Splits<>(path, Map.of(Splits.UNDIVIDED, new ArrowFiles(path, List.of(root), Map.of())));
        }
        return ArrowFormatException.at(
                path::toString,
                () -> new Splits<>(
                        path, HuggingFace.splits(fs, path).orElseGet(() -> plain(fs, root.getPath(), partitioned))));
    }

    private static Map<String, ArrowFiles> plain(FileSystem fs, Path folder, boolean partitioned) {
        Map<String, List<FileStatus>> bySplit = new TreeMap<>();
        for (FileStatus file : FileTree.files(fs, folder, NOT_DATA.asMatchPredicate())) {
            if (file.getLen() > 0) {
                bySplit.computeIfAbsent(splitOf(folder, file.getPath(), partitioned), split -> new ArrayList<>())
                        .add(file);
            }
        }
        if (bySplit.isEmpty()) {
            throw new ArrowFormatException("it holds no Arrow data; check the path");
        }
        List<FileStatus> loose = bySplit.get(Splits.UNDIVIDED);
        if (loose != null && bySplit.size() > 1) {
            bySplit.remove(Splits.UNDIVIDED);
            throw new ArrowFormatException(
                    "it holds the splits %s, and %s is in none of them; move that file, or give the path of one split"
                            .formatted(bySplit.keySet(), loose.get(0).getPath()));
        }
        Map<String, List<String>> classNames = HuggingFace.classNamesInFolder(fs, folder);
        Map<String, ArrowFiles> splits = new HashMap<>();
        bySplit.forEach((split, files) -> splits.put(split, new ArrowFiles(folder, List.copyOf(files), classNames)));
        return splits;
    }

    private static String splitOf(Path folder, Path file, boolean partitioned) {
        Set<String> splits = new TreeSet<>();
        for (Path at = file; at.depth() > folder.depth(); at = at.getParent()) {
            List<String> named = BETWEEN_WORDS
                    .splitAsStream(at.getName())
                    .flatMap(word -> Splits.meaning(word).stream())
                    .toList();
            if (!partitioned
                    && named.isEmpty()
                    && !at.equals(file)
                    && at.getName().contains("=")) {
                throw new ArrowFormatException(
                        "%s keeps a column in its name, which is not supported; write the column into the files"
                                .formatted(at));
            }
            splits.addAll(named);
        }
        if (splits.size() > 1) {
            throw new ArrowFormatException(
                    "%s could be in any of the splits %s; rename it, or give the path of one split"
                            .formatted(file, splits));
        }
        return splits.stream().findFirst().orElse(Splits.UNDIVIDED);
    }
}
