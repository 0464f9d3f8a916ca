package io.ringfire.internal.datasets;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * The data files that a path or a glob names. They are all of one kind, and in an order that is the same on every file
 * system: a folder's own files by name, then those of each sub-folder. Every other file is named in the {@link #notes}.
 */
public final class FileTree {
    /** The deepest nesting of folders, which also ends a loop of links. */
    private static final int MAX_DEPTH = 16;

    private static final int NAMES_IN_A_NOTE = 3;
    private static final Pattern GLOB = Pattern.compile("[*?\\[{]");
    /** What tools leave beside data, and nobody would take for it. */
    private static final Pattern BOOKKEEPING = Pattern.compile(
            "_SUCCESS|\\..*\\.crc|(?i:readme|license)(\\.(md|txt))?|(dataset_infos?|dataset_dict|state)\\.json",
            Pattern.DOTALL);

    private final FileSystem fs;
    private final Path root;
    private final List<FileStatus> files = new ArrayList<>();
    private final Map<String, List<Path>> passedOver = new LinkedHashMap<>();
    private final FileKind kind;

    public FileTree(Configuration conf, Path path) {
        fs = Storage.of(conf, path);
        boolean glob = GLOB.matcher(path.toUri().getPath()).find()
                && Storage.status(fs, path).isEmpty();
        root = glob
                ? beforeGlob(fs.makeQualified(path))
                : Storage.existing(fs, path).getPath();
        if (glob) {
            collect(matches(path), 0);
        } else if (Storage.existing(fs, root).isDirectory()) {
            collect(entries(root), 0);
        } else {
            files.add(Storage.existing(fs, root));
        }
        kind = keepOneKind(path);
        if (kind == FileKind.PARQUET) {
            TableFormats.refuseAround(fs, files);
        }
    }

    /** The file or folder itself, or the folder in which a glob starts. */
    public Path root() {
        return root;
    }

    public FileSystem fs() {
        return fs;
    }

    public FileKind kind() {
        return kind;
    }

    public List<FileStatus> files() {
        return files;
    }

    /** The names of the folders between the root and a file, outermost first. */
    public List<String> folders(FileStatus file) {
        Deque<String> names = new ArrayDeque<>();
        for (Path at = file.getPath().getParent(); at.depth() > root.depth(); at = at.getParent()) {
            names.addFirst(at.getName());
        }
        return List.copyOf(names);
    }

    public void passOver(String reason, Path path) {
        passedOver.computeIfAbsent(reason, unused -> new ArrayList<>()).add(path);
    }

    /** A line for each reason to pass something over. */
    public List<String> notes() {
        List<String> notes = new ArrayList<>();
        passedOver.forEach((reason, paths) -> notes.add("Passed over in %s, as %s: %s%s"
                .formatted(
                        root,
                        reason,
                        paths.stream()
                                .limit(NAMES_IN_A_NOTE)
                                .map(path ->
                                        root.toUri().relativize(path.toUri()).getPath())
                                .collect(Collectors.joining(", ")),
                        paths.size() > NAMES_IN_A_NOTE ? " and " + (paths.size() - NAMES_IN_A_NOTE) + " more" : "")));
        return notes;
    }

    private static Path beforeGlob(Path path) {
        return GLOB.matcher(path.toUri().getPath()).find() ? beforeGlob(path.getParent()) : path;
    }

    private List<FileStatus> matches(Path glob) {
        try {
            FileStatus[] found = fs.globStatus(glob);
            if (found == null || found.length == 0) {
                throw new DataException(glob + " does not exist, and matches no file; check the path");
            }
            return Arrays.stream(found)
                    .sorted(Comparator.comparing(entry -> entry.getPath().toString()))
                    .toList();
        } catch (IOException e) {
            throw new DataException("cannot match " + glob + ": " + e.getMessage(), e);
        }
    }

    private List<FileStatus> entries(Path folder) {
        Map<String, FileStatus> entries = new TreeMap<>(Storage.list(fs, folder));
        if (fs instanceof RawLocalFileSystem && "file".equals(folder.toUri().getScheme())) {
            reportUnlisted(folder, entries.keySet());
        }
        if (entries.isEmpty()) {
            passOver("empty", folder);
        }
        return List.copyOf(entries.values());
    }

    /** Hadoop's local listing leaves out, without a word, whatever it cannot open by name. */
    private void reportUnlisted(Path folder, Set<String> listed) {
        try {
            for (String name : Utf8LocalFileSystem.names(folder)) {
                if (listed.contains(name) || isHidden(name)) {
                    continue;
                }
                if (name.contains("\ufffd")) {
                    throw new DataException(
                            "the name '%s' in %s is not valid UTF-8; rename it".formatted(name, folder));
                }
                passOver("a link to nothing", Storage.child(folder, name));
            }
        } catch (IOException e) {
            throw Storage.failure("list", folder, e);
        }
    }

    private static boolean isHidden(String name) {
        return name.startsWith(".") || name.equals("__MACOSX") || name.equals("_temporary");
    }

    private void collect(List<FileStatus> entries, int depth) {
        List<Path> folders = new ArrayList<>();
        for (FileStatus entry : entries) {
            Path path = entry.getPath();
            if (entry.isFile() && BOOKKEEPING.matcher(path.getName()).matches()) {
                continue;
            }
            if (isHidden(path.getName())) {
                passOver("hidden", path);
            } else if (!entry.isDirectory()) {
                files.add(entry);
            } else if (depth < MAX_DEPTH) {
                folders.add(path);
            } else {
                throw new DataException(
                        "%s is over %s folders deep; look for a link that loops".formatted(path, MAX_DEPTH));
            }
        }
        folders.forEach(folder -> collect(entries(folder), depth + 1));
    }

    /** A table goes before a few pictures beside it, and images in classes before a table of annotations. */
    private FileKind keepOneKind(Path asked) {
        Map<FileKind, List<FileStatus>> byKind = new EnumMap<>(FileKind.class);
        for (FileStatus file : files) {
            FileKind own = FileKind.of(fs, file);
            String name = file.getPath().getName();
            // Cameras start names with an underscore, so that hides only tables. An empty image is an invalid row.
            if (own != FileKind.IMAGE && file.getLen() == 0) {
                passOver("empty", file.getPath());
            } else if (own != FileKind.IMAGE
                    && !file.getPath().equals(root)
                    && Stream.concat(Stream.of(name), folders(file).stream())
                            .anyMatch(part -> part.startsWith("_") && !part.contains("="))) {
                passOver("hidden", file.getPath());
            } else {
                byKind.computeIfAbsent(own, unused -> new ArrayList<>()).add(file);
            }
        }
        FileKind first = byKind.keySet().stream().findFirst().orElse(FileKind.OTHER);
        if (first == FileKind.OTHER) {
            throw FileKind.refusal(fs, asked, files);
        }
        List<FileStatus> images = byKind.getOrDefault(FileKind.IMAGE, List.of());
        boolean inClasses = images.stream()
                        .map(image -> image.getPath().getParent())
                        .distinct()
                        .count()
                > 1;
        FileKind kept = images.size() > requireNonNull(byKind.get(first)).size() && (inClasses || first.isText())
                ? FileKind.IMAGE
                : first;
        files.clear();
        files.addAll(requireNonNull(byKind.remove(kept)));
        byKind.values().forEach(others -> others.forEach(file -> passOver("not " + kept, file.getPath())));
        return kept;
    }
}
