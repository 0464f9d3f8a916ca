package io.ringfire.internal.datasets.arrow;

import io.ringfire.internal.datasets.FileKind;
import io.ringfire.internal.datasets.FileTree;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.Storage;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * The data files of one split, in row order.
 *
 * @param classNames by column, from a Hugging Face {@code dataset_info.json}
 */
public record ArrowFiles(Path source, List<FileStatus> files, Map<String, List<String>> classNames) {
    public static Splits<ArrowFiles> list(Configuration conf, Path path) {
        return list(new FileTree(conf, path));
    }

    /** The splits of a table's files, or of a Hugging Face {@code save_to_disk} folder. It also serves Parquet and text. */
    public static Splits<ArrowFiles> list(FileTree tree) {
        Path root = tree.root();
        if (!Storage.existing(tree.fs(), root).isDirectory()) {
            return Splits.ofTable(tree).map(files -> new ArrowFiles(root, files, Map.of()));
        }
        return ArrowFormatException.at(
                root::toString,
                () -> HuggingFace.splits(tree.fs(), root)
                        .map(saved -> new Splits<>(root, saved))
                        .orElseGet(() -> plain(tree)));
    }

    /** By column, the class names that Hugging Face left in the metadata of an Arrow or Parquet file. */
    public static Map<String, List<String>> classNamesIn(Path file, Map<String, String> metadata) {
        return ArrowFormatException.at(file::toString, () -> HuggingFace.classNamesInSchema(metadata));
    }

    private static Splits<ArrowFiles> plain(FileTree tree) {
        Splits<List<FileStatus>> splits = Splits.ofTable(tree);
        splits.byName()
                .forEach((split, files) -> files.stream()
                        .flatMap(file -> tree.folders(file).stream())
                        .filter(name -> tree.kind() == FileKind.ARROW
                                && name.contains("=")
                                && !Splits.meanings(name).contains(split))
                        .forEach(name -> {
                            throw new ArrowFormatException(
                                    "the folder " + name
                                            + " keeps a column in its name, which is not supported; write the column into the files");
                        }));
        Map<String, List<String>> classNames = HuggingFace.classNamesInFolder(tree.fs(), tree.root());
        return splits.map(files -> new ArrowFiles(tree.root(), files, classNames));
    }
}
