package io.ringfire.internal.datasets;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Lists the files below a folder in an order that is the same on every file system. */
public final class FileTree {
    /** The deepest nesting of folders, which also ends a loop of links. */
    public static final int MAX_DEPTH = 16;

    private FileTree() {}

    /** A folder's entries in order of name, less those whose names are hidden. */
    public static List<FileStatus> entries(FileSystem fs, Path folder, Predicate<String> hidden) {
        return new TreeMap<>(Storage.list(fs, folder))
                .entrySet().stream()
                        .filter(entry -> !hidden.test(entry.getKey()))
                        .map(Map.Entry::getValue)
                        .toList();
    }

    /** A folder's own files in order of name, then those of each sub-folder. */
    public static List<FileStatus> files(FileSystem fs, Path folder, Predicate<String> hidden) {
        List<FileStatus> files = new ArrayList<>();
        collect(fs, folder, hidden, 0, files);
        return files;
    }

    private static void collect(
            FileSystem fs, Path folder, Predicate<String> hidden, int depth, List<FileStatus> files) {
        if (depth > MAX_DEPTH) {
            throw new DataException(
                    "%s is over %s folders deep; look for a link that loops".formatted(folder, MAX_DEPTH));
        }
        List<FileStatus> entries = entries(fs, folder, hidden);
        entries.stream().filter(entry -> !entry.isDirectory()).forEach(files::add);
        entries.stream()
                .filter(FileStatus::isDirectory)
                .forEach(entry -> collect(fs, entry.getPath(), hidden, depth + 1, files));
    }
}
