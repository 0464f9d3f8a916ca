package io.ringfire.internal.data.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.data.FolderWriter;
import io.ringfire.internal.datasets.ChunkedData;
import io.ringfire.internal.datasets.Cifar;
import io.ringfire.internal.datasets.FileTree;
import io.ringfire.internal.datasets.RingfireFolder;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.Storage;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import io.ringfire.internal.datasets.arrow.ArrowTable;
import io.ringfire.internal.datasets.image.ImageFolder;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** The kinds of data that a path may hold. */
public enum Format {
    FOLDER,
    CIFAR,
    IMAGES,
    ARROW,
    PARQUET;

    private static final int MARK_BYTES = 6;

    /** Goes by the first file that shows its kind. Old Arrow streams have no mark, so Arrow is also the last resort. */
    public static Format of(Configuration conf, Path path) {
        FileSystem fs = Storage.of(conf, path);
        FileStatus root = Storage.existing(fs, path);
        if (!root.isDirectory()) {
            return ofFile(fs, root).orElseGet(() -> Cifar.isCifar(conf, path) ? CIFAR : ARROW);
        }
        if (RingfireFolder.isRingfireFolder(conf, path)
                || Storage.status(fs, new Path(path, FolderWriter.UNFINISHED)).isPresent()) {
            return FOLDER;
        }
        return Cifar.isCifar(conf, path) ? CIFAR : ofFolder(fs, path, 0).orElse(ARROW);
    }

    private static Optional<Format> ofFolder(FileSystem fs, Path folder, int depth) {
        if (depth > FileTree.MAX_DEPTH) {
            throw new BadInputException(
                    folder + " is over " + FileTree.MAX_DEPTH + " folders deep; look for a link that loops");
        }
        return FileTree.entries(fs, folder, name -> name.startsWith(".") || name.equals("_temporary")).stream()
                .sorted(Comparator.comparing(FileStatus::isDirectory))
                .map(entry -> entry.isDirectory() ? ofFolder(fs, entry.getPath(), depth + 1) : ofFile(fs, entry))
                .filter(Optional::isPresent)
                .findFirst()
                .flatMap(found -> found);
    }

    private static Optional<Format> ofFile(FileSystem fs, FileStatus file) {
        String start =
                new String(Storage.read(fs, file.getPath(), 0, (int) Math.min(MARK_BYTES, file.getLen())), ISO_8859_1);
        if (start.startsWith("PAR1")) {
            return Optional.of(PARQUET);
        }
        if (start.startsWith("ARROW1") || start.startsWith("\377\377\377\377")) {
            return Optional.of(ARROW);
        }
        return ImageFolder.isImage(file) ? Optional.of(IMAGES) : Optional.empty();
    }

    /** The names of the splits, which may be the one name {@link Splits#UNDIVIDED}. */
    public Set<String> splitNames(Configuration conf, Path path) {
        return (this == PARQUET ? ArrowFiles.listPartitioned(conf, path) : splits(conf, path, Set.of()))
                .byName()
                .keySet();
    }

    /** A split's files are opened only once it is asked for. */
    Splits<Supplier<Listing>> splits(Configuration conf, Path path, Set<String> ignoredColumns) {
        BadInputException.require(
                this == ARROW || this == PARQUET || ignoredColumns.isEmpty(),
                "%s holds no Arrow files, so it has no columns to ignore; select the columns that you want",
                path);
        return switch (this) {
            case FOLDER -> {
                RingfireFolder folder = RingfireFolder.open(conf, path);
                yield each(path, folder.manifest().splits(), name -> new FolderListing(FolderSplit.of(folder, name)));
            }
            case CIFAR -> {
                ChunkedData data = Cifar.open(conf, path);
                yield each(path, data.splits(), name -> new ChunkListing(data, name));
            }
            case IMAGES -> {
                Splits<ImageFolder> images = ImageFolder.list(conf, path);
                yield each(path, images.byName(), name -> new ImageListing(images.select(name)));
            }
            case ARROW -> {
                Splits<ArrowFiles> files = ArrowFiles.list(conf, path);
                yield each(
                        path,
                        files.byName(),
                        name -> new ArrowListing(path, ArrowTable.open(conf, files.select(name), ignoredColumns)));
            }
            case PARQUET -> throw new BadInputException(path + " holds Parquet; read it with spark.read().parquet");
        };
    }

    private static Splits<Supplier<Listing>> each(Path path, Map<String, ?> splits, Function<String, Listing> open) {
        Map<String, Supplier<Listing>> listings = new HashMap<>();
        splits.keySet().forEach(name -> listings.put(name, () -> open.apply(name)));
        return new Splits<>(path, listings);
    }
}
