package io.ringfire.internal.datasets;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Finds and checks the binary files of CIFAR-10 and CIFAR-100. CIFAR-100 yields its fine labels. */
public final class Cifar {
    public static final RowLayout LAYOUT = RowLayout.of(
            Column.feature("image", ElementType.UINT8, 3, 32, 32), Column.label("label", ElementType.INT32));

    static final int CHUNK_RECORDS = 2500;

    private static final int SNIFFED_RECORDS = 256;
    private static final int MAX_NAMES_BYTES = 1 << 20;

    private Cifar() {}

    /** Whether the path is named like something that {@link #open} takes, sound or not. */
    public static boolean isCifar(Configuration conf, Path path) {
        FileSystem fs = Storage.of(conf, path);
        return Storage.status(fs, path)
                .map(status -> status.isDirectory()
                        ? !findFolders(fs, path).isEmpty()
                        : path.getName().endsWith(".bin"))
                .orElse(false);
    }

    /**
     * Opens an official folder or its parent, as splits "train" and "test", or one file, as split "train" whatever its
     * name. Sizes are checked now, and labels as the chunks are read.
     */
    public static ChunkedData open(Configuration conf, Path path) {
        FileSystem fs = Storage.of(conf, path);
        FileStatus status = Storage.existing(fs, path);
        if (!status.isDirectory()) {
            CifarKind kind = kindOf(fs, status);
            return data(fs, status.getPath().getParent(), kind, Map.of(Split.TRAIN, chunks(kind, List.of(status))));
        }
        List<Folder> folders = findFolders(fs, path);
        if (folders.isEmpty()) {
            throw new DataException(path + " holds no CIFAR binary files, such as data_batch_1.bin or train.bin;"
                    + " give the folder of the binary version, not the Python one");
        }
        if (folders.size() > 1) {
            throw new DataException(
                    path + " is ambiguous, as it holds both CIFAR-10 and CIFAR-100; give a folder that holds only one");
        }
        return openFolder(fs, folders.get(0));
    }

    /** A folder with some of the file names of one kind. */
    private record Folder(Path path, CifarKind names, Map<String, FileStatus> entries) {}

    private static List<Folder> findFolders(FileSystem fs, Path path) {
        Map<String, FileStatus> entries = Storage.list(fs, path);
        List<Folder> folders = foldersAt(path, entries);
        if (folders.isEmpty()) {
            for (CifarKind kind : CifarKind.values()) {
                FileStatus child = entries.get(kind.folder());
                if (child != null && child.isDirectory()) {
                    folders.addAll(foldersAt(child.getPath(), Storage.list(fs, child.getPath())));
                }
            }
        }
        return folders;
    }

    private static List<Folder> foldersAt(Path path, Map<String, FileStatus> entries) {
        List<Folder> folders = new ArrayList<>();
        for (CifarKind kind : CifarKind.values()) {
            if (kind.batches().stream().anyMatch(entries::containsKey)) {
                folders.add(new Folder(path, kind, entries));
            }
        }
        return folders;
    }

    private static ChunkedData openFolder(FileSystem fs, Folder folder) {
        List<FileStatus> files = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        for (String name : folder.names().batches()) {
            FileStatus file = folder.entries().get(name);
            if (file != null && file.isFile()) {
                files.add(file);
            } else {
                missing.add(name);
            }
        }
        if (!missing.isEmpty()) {
            throw new DataException("%s lacks %s; unpack the whole %s archive, or give one .bin file"
                    .formatted(folder.path(), String.join(", ", missing), folder.names()));
        }
        CifarKind kind = kindOf(fs, files.get(0));
        for (FileStatus file : files.subList(1, files.size())) {
            CifarKind other = kindOf(fs, file);
            if (other != kind) {
                throw new DataException("%s has the size of %s records but %s holds %s; download them again"
                        .formatted(file.getPath(), other, files.get(0).getPath().getName(), kind));
            }
        }
        int last = files.size() - 1;
        Map<String, List<RowChunk>> splits = new LinkedHashMap<>();
        splits.put(Split.TRAIN, chunks(kind, files.subList(0, last)));
        splits.put(Split.TEST, chunks(kind, List.of(files.get(last))));
        return data(fs, folder.path(), kind, splits);
    }

    /**
     * CIFAR-10's file names settle the kind. CIFAR-100's are common words, so they count only after size and labels.
     */
    private static CifarKind kindOf(FileSystem fs, FileStatus file) {
        Path path = file.getPath();
        long size = file.getLen();
        if (size == 0) {
            throw new DataException(path + " is empty; download it again");
        }
        List<CifarKind> named = CifarKind.CIFAR_10.batches().contains(path.getName())
                ? List.of(CifarKind.CIFAR_10)
                : List.of(CifarKind.values());
        List<CifarKind> whole =
                named.stream().filter(kind -> size % kind.recordBytes() == 0).toList();
        if (whole.isEmpty()) {
            String records = named.stream()
                    .map(kind -> kind + " records (" + kind.recordBytes() + " bytes)")
                    .collect(Collectors.joining(" or "));
            throw new DataException(
                    "%s is truncated or not CIFAR: its %s bytes are not a whole number of %s; download it again"
                            .formatted(path, size, records));
        }
        if (whole.size() == 1) {
            return whole.get(0);
        }
        // A size that suits both kinds has thousands of records of either.
        byte[] head = Storage.read(fs, path, 0, SNIFFED_RECORDS * CifarKind.CIFAR_100.recordBytes());
        List<CifarKind> plausible = whole.stream()
                .filter(kind -> IntStream.range(0, SNIFFED_RECORDS)
                        .allMatch(i ->
                                kind.labelProblem(head, i * kind.recordBytes()).isEmpty()))
                .toList();
        if (plausible.size() == 1) {
            return plausible.get(0);
        }
        if (CifarKind.CIFAR_100.batches().contains(path.getName())) {
            return CifarKind.CIFAR_100;
        }
        throw new DataException(
                ("%s is ambiguous: its %s bytes suit both CIFAR-10 and CIFAR-100, and its labels suit %s;"
                                + " name it data_batch_1.bin for CIFAR-10 or train.bin for CIFAR-100")
                        .formatted(path, size, plausible.isEmpty() ? "neither" : "both"));
    }

    private static List<RowChunk> chunks(CifarKind kind, List<FileStatus> files) {
        List<RowChunk> chunks = new ArrayList<>();
        long firstId = 0;
        for (FileStatus file : files) {
            long records = file.getLen() / kind.recordBytes();
            for (long first = 0; first < records; first += CHUNK_RECORDS) {
                chunks.add(new CifarChunk(
                        kind, file.getPath(), first, (int) Math.min(CHUNK_RECORDS, records - first), firstId + first));
            }
            firstId += records;
        }
        return chunks;
    }

    private static ChunkedData data(FileSystem fs, Path folder, CifarKind kind, Map<String, List<RowChunk>> splits) {
        Path file = new Path(folder, kind.namesFile());
        List<String> names = Storage.status(fs, file)
                .map(status -> Storage.readText(fs, status, MAX_NAMES_BYTES)
                        .lines()
                        .map(String::strip)
                        .filter(line -> !line.isEmpty())
                        .toList())
                .orElse(kind.standardNames());
        if (names.size() != kind.standardNames().size()) {
            throw new DataException(
                    "%s has %s names but %s has %s classes; list one a line, or delete it to get the standard names"
                            .formatted(
                                    file,
                                    names.size(),
                                    kind,
                                    kind.standardNames().size()));
        }
        return new ChunkedData(kind.toString(), LAYOUT, names, splits);
    }
}
