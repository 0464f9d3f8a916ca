package io.ringfire.internal.datasets.image;

import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.FileTree;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.Storage;
import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * One split of a tree with a folder for each class, in the order of torchvision's {@code ImageFolder}.
 *
 * @param classNames those of all the splits, so that a label means the same in each; empty if the images have no labels
 * @param files by class, then by name
 */
public record ImageFolder(List<String> classNames, List<ImageFile> files) implements Serializable {
    /** The longest image file that is read. */
    public static final int MAX_FILE_BYTES = 256 << 20;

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

    public static Splits<ImageFolder> list(FileTree tree) {
        Splits<Map<String, List<FileStatus>>> splits = ImageLayout.of(tree);
        List<String> names = splits.byName().values().stream()
                .flatMap(classes -> classes.keySet().stream())
                .filter(name -> !name.equals(ImageLayout.NO_CLASS))
                .distinct()
                .sorted()
                .toList();
        // With folders 0 to 11, the label of "10" is then 10, as in any other source of the same classes.
        List<String> ordered = names.stream().allMatch(name -> name.matches("\\d{1,9}"))
                ? names.stream().sorted(Comparator.comparing(Integer::valueOf)).toList()
                : names;
        Map<String, Integer> labels = new HashMap<>();
        ordered.forEach(name -> labels.put(name, labels.size()));
        return splits.map(classes -> new ImageFolder(
                classes.containsKey(ImageLayout.NO_CLASS) ? List.of() : ordered,
                classes.entrySet().stream()
                        .flatMap(each -> each.getValue().stream()
                                .map(file -> new ImageFile(
                                        file.getPath(), file.getLen(), labels.getOrDefault(each.getKey(), -1))))
                        .toList()));
    }
}
