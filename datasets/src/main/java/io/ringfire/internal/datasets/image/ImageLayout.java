package io.ringfire.internal.datasets.image;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.FileTree;
import io.ringfire.internal.datasets.Split;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.Storage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Works out which folders of an image tree are splits, which are classes, and which only wrap others. */
final class ImageLayout {
    /** Holds the images of a split that has no labels. */
    static final String NO_CLASS = "";

    private final FileTree tree;
    private final Path path;
    private final List<FileStatus> images = new ArrayList<>();
    private final Map<String, ImageLayout> folders = new TreeMap<>();

    private ImageLayout(FileTree tree, Path path) {
        this.tree = tree;
        this.path = path;
    }

    /** Each split's images by class. */
    static Splits<Map<String, List<FileStatus>>> of(FileTree tree) {
        ImageLayout root = new ImageLayout(tree, tree.root());
        for (FileStatus image : tree.files()) {
            ImageLayout at = root;
            for (String name : tree.folders(image)) {
                Path parent = at.path;
                at = at.folders.computeIfAbsent(name, unused -> new ImageLayout(tree, Storage.child(parent, name)));
            }
            at.images.add(image);
        }
        ImageLayout top = root.unwrap(
                (name, only) -> !only.isFlat() && (Splits.meanings(name).isEmpty() || only.hasSplitInside()));
        Map<String, ImageLayout> found = top.splits();
        Map<String, Map<String, List<FileStatus>>> splits = new HashMap<>();
        if (found.isEmpty()) {
            splits.put(Splits.UNDIVIDED, top.classes());
        }
        // The training split comes first. A held-out split may hold just one of its classes, which is no wrapper.
        found.keySet().stream()
                .sorted(Comparator.comparing(split -> !split.equals(Split.TRAIN)))
                .forEach(split -> {
                    Set<String> trained =
                            splits.getOrDefault(Split.TRAIN, Map.of()).keySet();
                    splits.put(
                            split,
                            requireNonNull(found.get(split))
                                    .unwrap((name, only) -> !trained.contains(name)
                                            && (!only.isFlat()
                                                    || Splits.meanings(name).contains(split)))
                                    .classes());
                });
        return new Splits<>(tree.root(), splits);
    }

    private Stream<FileStatus> all() {
        return Stream.concat(images.stream(), folders.values().stream().flatMap(ImageLayout::all));
    }

    /** Whether at least half of its images lie directly in it, so that its folders cannot be its classes. */
    private boolean isFlat() {
        return 2L * images.size() >= all().count();
    }

    private ImageLayout unwrap(BiPredicate<String, ImageLayout> isWrapper) {
        Map.Entry<String, ImageLayout> only =
                folders.size() == 1 && !isFlat() ? folders.entrySet().iterator().next() : null;
        if (only == null || !isWrapper.test(only.getKey(), only.getValue())) {
            return this;
        }
        passOverOwnImages();
        return only.getValue().unwrap(isWrapper);
    }

    /** Empty if its folders are classes, as in bus, car and train. */
    private Map<String, ImageLayout> splits() {
        List<String> named = folders.keySet().stream()
                .filter(name -> Splits.meanings(name).size() == 1)
                .toList();
        boolean allPlainlySplits = folders.keySet().stream()
                .allMatch(name -> Splits.meaning(name.replaceAll("\\P{L}", "")).isPresent());
        boolean holdClasses = named.stream()
                .map(name -> requireNonNull(folders.get(name)))
                .anyMatch(folder -> !folder.isFlat() && (named.size() == folders.size() || folder.branches()));
        if (isFlat() || !(allPlainlySplits || holdClasses)) {
            return Map.of();
        }
        Map<String, ImageLayout> splits = new HashMap<>();
        named.forEach(name -> splits.put(Splits.meanings(name).get(0), requireNonNull(folders.get(name))));
        if (splits.size() < named.size() || (named.size() == 1 && folders.size() > 1)) {
            throw new DataException(
                    "%s has the folders %s, which are neither all classes nor distinct splits; give the path of one split, or if %s is a class, rename it"
                            .formatted(path, folders.keySet(), named.get(0)));
        }
        passOverOwnImages();
        folders.forEach((name, folder) -> {
            if (!named.contains(name)) {
                tree.passOver("in no split", folder.path);
            }
        });
        return splits;
    }

    private boolean hasSplitInside() {
        return folders.keySet().stream()
                        .flatMap(name -> Splits.meaning(name).stream())
                        .distinct()
                        .count()
                > 1;
    }

    private boolean branches() {
        return folders.size() > 1 || folders.values().stream().anyMatch(ImageLayout::branches);
    }

    private Map<String, List<FileStatus>> classes() {
        if (isFlat()) {
            return Map.of(NO_CLASS, all().toList());
        }
        passOverOwnImages();
        Map<String, List<FileStatus>> classes = new LinkedHashMap<>();
        folders.forEach((name, folder) -> {
            if (folder.hasSplitInside()) {
                throw new DataException(
                        folder.path + " has a split inside a class; arrange the folders as split/class");
            }
            classes.put(name, folder.all().toList());
        });
        return classes;
    }

    private void passOverOwnImages() {
        images.forEach(image -> tree.passOver("in no class's folder", image.getPath()));
    }
}
