package io.ringfire.internal.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.Sha256;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps what is slow to build in a folder, one file for each key. A file is written under another name and renamed,
 * and opens with a digest of its key and contents, so threads and processes share the folder with no lock. Trouble
 * with the disk is logged and never thrown: the caller just builds the entry again.
 */
final class DiskCache {
    private static final Logger LOG = LoggerFactory.getLogger(DiskCache.class);

    static final DiskCache OFF = new DiskCache(null, 0, "", new AtomicLong());

    private static final long MAX_BYTES = 512L << 20;
    private static final int BLOCK_BYTES = 4096;
    private static final int DIGEST_BYTES = 32;
    private static final String ENTRY = ".ringfire";
    private static final String UNFINISHED = ".ringfire-unfinished";

    /** The folder is trimmed at the first write, and again whenever this fraction of the limit has been added. */
    private static final int TRIMS_A_LIMIT = 16;

    /** Each scoring task may open a backend, and one warning for a folder is enough. */
    private static final Set<Path> WARNED = ConcurrentHashMap.newKeySet();

    private final @Nullable Path folder;
    private final long maxBytes;
    private final String scope;
    private final AtomicLong bytesBeforeTrim;

    private DiskCache(@Nullable Path folder, long maxBytes, String scope, AtomicLong bytesBeforeTrim) {
        this.folder = folder;
        this.maxBytes = maxBytes;
        this.scope = scope;
        this.bytesBeforeTrim = bytesBeforeTrim;
    }

    /** With no folder, or one that cannot be used, the cache is off. */
    static DiskCache open(@Nullable Path folder) {
        return folder == null ? OFF : open(folder, MAX_BYTES);
    }

    static DiskCache open(Path folder, long maxBytes) {
        try {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            requirePrivate(folder);
            return new DiskCache(folder, maxBytes, "", new AtomicLong());
        } catch (IOException | UnsupportedOperationException e) {
            warn(folder, e);
            return OFF;
        }
    }

    /** Entries are code that this process runs, so nobody else may be able to put one there. */
    private static void requirePrivate(Path folder) throws IOException {
        PosixFileAttributes attributes = Files.readAttributes(folder, PosixFileAttributes.class);
        if (attributes.permissions().contains(PosixFilePermission.GROUP_WRITE)
                || attributes.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
            throw new IOException("other users may write to it");
        }
        Path own = Files.createTempFile(folder, "", UNFINISHED);
        try {
            if (!Files.getOwner(own).equals(attributes.owner())) {
                throw new IOException("it belongs to " + attributes.owner());
            }
        } finally {
            Files.deleteIfExists(own);
        }
    }

    /** The same folder, with these facts added to every key. */
    DiskCache under(Object... facts) {
        return new DiskCache(folder, maxBytes, scope + Arrays.toString(facts), bytesBeforeTrim);
    }

    Optional<byte[]> read(String key) {
        if (folder == null) {
            return Optional.empty();
        }
        byte[] id = digest((scope + key).getBytes(UTF_8));
        Path file = fileOf(folder, id);
        try {
            byte[] stored = Files.size(file) > maxBytes ? new byte[0] : Files.readAllBytes(file);
            byte[] contents = Arrays.copyOfRange(stored, Math.min(DIGEST_BYTES, stored.length), stored.length);
            if (!Arrays.equals(Arrays.copyOf(stored, DIGEST_BYTES), digest(id, contents))) {
                LOG.warn("The cache entry {} is damaged, so it is built again", file);
                return Optional.empty();
            }
            Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
            return Optional.of(contents);
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            warn(folder, e);
            return Optional.empty();
        }
    }

    void write(String key, byte[] contents) {
        if (folder == null) {
            return;
        }
        byte[] id = digest((scope + key).getBytes(UTF_8));
        byte[] stored = ByteBuffer.allocate(DIGEST_BYTES + contents.length)
                .put(digest(id, contents))
                .put(contents)
                .array();
        try {
            Path unfinished = Files.createTempFile(folder, "", UNFINISHED);
            try {
                Files.move(Files.write(unfinished, stored), fileOf(folder, id), StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(unfinished);
            }
            if (bytesBeforeTrim.addAndGet(-Math.max(BLOCK_BYTES, stored.length)) < 0) {
                bytesBeforeTrim.set(maxBytes / TRIMS_A_LIMIT);
                trim(folder);
            }
        } catch (IOException | DirectoryIteratorException e) {
            warn(folder, e);
        }
    }

    /** Removes the least recently used entries, and with them what dead writers left. Other files stay. */
    private void trim(Path from) throws IOException {
        record Entry(Path file, FileTime used, long bytes) {}
        List<Entry> entries = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(from, "*{" + ENTRY + "," + UNFINISHED + "}")) {
            for (Path file : files) {
                try {
                    BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
                    entries.add(new Entry(file, attributes.lastModifiedTime(), attributes.size()));
                } catch (NoSuchFileException e) {
                    // Another writer has just renamed or removed it.
                }
            }
        }
        entries.sort(Comparator.comparing(Entry::used).reversed());
        long room = maxBytes - maxBytes / TRIMS_A_LIMIT;
        for (Entry entry : entries) {
            room -= Math.max(BLOCK_BYTES, entry.bytes());
            if (room < 0) {
                Files.deleteIfExists(entry.file());
            }
        }
    }

    private static Path fileOf(Path folder, byte[] id) {
        return folder.resolve(HexFormat.of().formatHex(id) + ENTRY);
    }

    private static byte[] digest(byte[]... parts) {
        MessageDigest digest = Sha256.create();
        Arrays.stream(parts).forEach(digest::update);
        return digest.digest();
    }

    private static void warn(Path folder, Exception cause) {
        if (WARNED.add(folder)) {
            LOG.warn(
                    "Compiled kernels cannot be cached in {}, so each process compiles its own: {}; set spark.ringfire.cuda.cacheDir to a private folder, or to none",
                    folder,
                    cause.toString());
        }
    }
}
