package io.ringfire.internal.datasets.image;

import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.FileTree;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.Storage;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * One split of a tree with a folder for each class, in the order of torchvision's {@code ImageFolder}.
 *
 * @param classNames sorted, over all the splits, so that a label means the same in each
 * @param files by class, then by name
 */
public record ImageFolder(List<String> classNames, List<ImageFile> files) implements Serializable {
    /** The longest image file that is read. */
    public static final int MAX_FILE_BYTES = 256 << 20;

    /** Formats that cannot be decoded are listed too, so that they are reported and not lost. */
    private static final Pattern IMAGE =
            Pattern.compile("(?is).*\\.(png|jpe?g|jpe|jfif|bmp|gif|tiff?|webp|p[pg]m|heic|avif)");

    /** An image, and its index in the class names. */
    public record ImageFile(Path path, long bytes, int label) implements Serializable {
        public byte[] read(Configuration conf) {
            if (bytes > MAX_FILE_BYTES) {
                throw new DataException("%s has %s bytes, over the limit of %s for an image; leave it out"
                        .formatted(path, bytes, MAX_FILE_BYTES));
            }
            return Storage.read(Storage.of(conf, path), path, 0, (int) bytes);
        }
    }

    /**
     * Lists {@code root/CLASS/...} or {@code root/SPLIT/CLASS/...}, where a split is named like train, val or test. Hidden
     * files, and those without an image's extension, are skipped.
     */
    public static Splits<ImageFolder> list(Configuration conf, Path root) {
        FileSystem fs = Storage.of(conf, root);
        if (!Storage.existing(fs, root).isDirectory()) {
            throw new DataException(root + " is a file; give a folder that holds a folder for each class");
        }
        Map<String, List<Path>> classFolders = new TreeMap<>();
        List<Path> top = folders(fs, root);
        if (top.stream().noneMatch(folder -> Splits.meaning(folder.getName()).isPresent())) {
            classFolders.put(Splits.UNDIVIDED, top);
        } else {
            for (Path folder : top) {
                String split = Splits.meaning(folder.getName()).orElse(null);
                if (split == null || classFolders.put(split, folders(fs, folder)) != null) {
                    throw new DataException(
                            "%s has the folders %s, which are neither all classes nor distinct splits; give the path of one split"
                                    .formatted(
                                            root,
                                            top.stream().map(Path::getName).toList()));
                }
            }
        }
        List<String> names = classFolders.values().stream()
                .flatMap(List::stream)
                .map(Path::getName)
                .distinct()
                .sorted()
                .toList();
        Map<String, ImageFolder> splits = new HashMap<>();
        classFolders.forEach((split, folders) -> splits.put(
                split,
                new ImageFolder(
                        names,
                        folders.stream()
                                .flatMap(folder ->
                                        images(fs, folder, Collections.binarySearch(names, folder.getName())).stream())
                                .toList())));
        return new Splits<>(root, splits);
    }

    /** Cameras start file names with an underscore, so that alone hides nothing. */
    private static boolean isHidden(String name) {
        return name.startsWith(".") || name.equals("__MACOSX") || name.equals("_temporary");
    }

    /** Goes by the name alone. */
    public static boolean isImage(FileStatus entry) {
        return !entry.isDirectory() && IMAGE.matcher(entry.getPath().getName()).matches();
    }

    private static List<Path> folders(FileSystem fs, Path parent) {
        List<FileStatus> entries = FileTree.entries(fs, parent, ImageFolder::isHidden);
        for (FileStatus entry : entries) {
            if (isImage(entry)) {
                throw new DataException(
                        entry.getPath() + " is in no class's folder; move it into one, or give the path of one split");
            }
        }
        List<Path> folders = entries.stream()
                .filter(FileStatus::isDirectory)
                .map(FileStatus::getPath)
                .toList();
        if (folders.isEmpty()) {
            throw new DataException(parent + " has no folder for any class; check the path");
        }
        return folders;
    }

    private static List<ImageFile> images(FileSystem fs, Path folder, int label) {
        List<ImageFile> images = new ArrayList<>();
        for (FileStatus file : FileTree.files(fs, folder, ImageFolder::isHidden)) {
            if (isImage(file)) {
                for (Path at = file.getPath().getParent(); at.depth() > folder.depth(); at = at.getParent()) {
                    if (Splits.meaning(at.getName()).isPresent()) {
                        throw new DataException(at + " is a split inside a class; arrange the folders as split/class");
                    }
                }
                images.add(new ImageFile(file.getPath(), file.getLen(), label));
            }
        }
        if (images.isEmpty()) {
            throw new DataException("the class folder " + folder + " holds no image; remove it");
        }
        return images;
    }
}
