package io.ringfire.internal.data.source;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.data.FolderWriter;
import io.ringfire.internal.datasets.ChunkedData;
import io.ringfire.internal.datasets.Cifar;
import io.ringfire.internal.datasets.FileKind;
import io.ringfire.internal.datasets.FileTree;
import io.ringfire.internal.datasets.RingfireFolder;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.Storage;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import io.ringfire.internal.datasets.arrow.ArrowTable;
import io.ringfire.internal.datasets.image.ImageFolder;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a path or a glob holds.
 *
 * @param tree its files; null for a Ringfire folder and for CIFAR, which list their own
 */
public record DataLocation(
        Path path, Format format, @Nullable FileTree tree) {
    /** The kinds of data. */
    public enum Format {
        FOLDER,
        CIFAR,
        IMAGE,
        ARROW,
        PARQUET,
        CSV,
        JSON_LINES
    }

    public static DataLocation of(Configuration conf, Path path) {
        FileSystem fs = Storage.of(conf, path);
        FileStatus root = Storage.status(fs, path).orElse(null);
        if (root != null
                && root.isDirectory()
                && (RingfireFolder.isRingfireFolder(conf, path)
                        || Storage.status(fs, new Path(path, FolderWriter.UNFINISHED))
                                .isPresent())) {
            return new DataLocation(path, Format.FOLDER, null);
        }
        if (root != null
                && Cifar.isCifar(conf, path)
                && (root.isDirectory()
                        || !List.of(FileKind.ARROW, FileKind.PARQUET).contains(FileKind.of(fs, root)))) {
            return new DataLocation(path, Format.CIFAR, null);
        }
        FileTree tree = new FileTree(conf, path);
        return new DataLocation(path, Format.valueOf(tree.kind().name()), tree);
    }

    /** What was passed over, and why. It is complete once the splits have been listed. */
    public List<String> notes() {
        return tree == null ? List.of() : tree.notes().stream().distinct().toList();
    }

    /** The files of each split of a table. */
    public Splits<ArrowFiles> tables() {
        return ArrowFiles.list(requireNonNull(tree));
    }

    /** Each split's files are opened only once it is asked for. */
    Splits<Supplier<Listing>> listings(Configuration conf, Set<String> ignoredColumns) {
        require(
                format == Format.ARROW || ignoredColumns.isEmpty(),
                "%s holds no Arrow files, so it has no columns to ignore; select the columns that you want",
                path);
        return switch (format) {
            case FOLDER -> {
                RingfireFolder folder = RingfireFolder.open(conf, path);
                yield each(
                        folder.manifest().splits().keySet(), name -> new FolderListing(FolderSplit.of(folder, name)));
            }
            case CIFAR -> {
                ChunkedData data = Cifar.open(conf, path);
                yield each(data.splits().keySet(), name -> new ChunkListing(data, name));
            }
            case IMAGE -> ImageFolder.list(requireNonNull(tree)).map(images -> () -> new ImageListing(images));
            case ARROW ->
                tables().map(files -> () -> new ArrowListing(path, ArrowTable.open(conf, files, ignoredColumns)));
            case PARQUET, CSV, JSON_LINES ->
                throw new BadInputException("%s holds %s; read it with spark.read().%s"
                        .formatted(
                                path,
                                requireNonNull(tree).kind(),
                                format.name().toLowerCase(Locale.ROOT).replace("_lines", "")));
        };
    }

    private Splits<Supplier<Listing>> each(Set<String> names, Function<String, Listing> open) {
        return new Splits<>(path, names.stream().collect(Collectors.toMap(name -> name, name -> name)))
                .map(name -> () -> open.apply(name));
    }
}
