package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.ClusterStorageCapacityExceededException;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.fs.UnsupportedFileSystemException;
import org.apache.hadoop.security.AccessControlException;

/** Access to Hadoop file systems, with failures translated to clear messages. */
public final class Storage {
    private Storage() {}

    /**
     * The file system of a path, less the local one's layer of hidden .crc files: partitions carry their own checksums,
     * and that layer opens the file again for each positioned read.
     */
    public static FileSystem of(Configuration conf, Path path) {
        try {
            FileSystem fs = path.getFileSystem(conf);
            if (Utf8LocalFileSystem.NEEDED && fs instanceof LocalFileSystem) {
                FileSystem utf8 = new Utf8LocalFileSystem();
                utf8.initialize(fs.getUri(), conf);
                return utf8;
            }
            return fs instanceof ChecksumFileSystem checksummed ? checksummed.getRawFileSystem() : fs;
        } catch (IOException e) {
            throw failure("reach", path, e);
        }
    }

    /** Unlike Hadoop's constructor, it does not take a colon in the name for the end of a scheme. */
    public static Path child(Path folder, String name) {
        return new Path(folder, new Path(null, null, name));
    }

    /** Whether a path is the folder, or lies under it. */
    public static boolean isWithin(Path path, Path folder) {
        return Stream.iterate(path, Objects::nonNull, Path::getParent).anyMatch(folder::equals);
    }

    public static Optional<FileStatus> status(FileSystem fs, Path path) {
        try {
            return Optional.of(fs.getFileStatus(path));
        } catch (FileNotFoundException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw failure("read", path, e);
        }
    }

    public static FileStatus existing(FileSystem fs, Path path) {
        return status(fs, path).orElseThrow(() -> new DataException(path + " does not exist; check the path"));
    }

    /** A folder's entries by name. */
    public static Map<String, FileStatus> list(FileSystem fs, Path folder) {
        try {
            return Arrays.stream(fs.listStatus(folder))
                    .collect(Collectors.toMap(entry -> entry.getPath().getName(), entry -> entry));
        } catch (IOException e) {
            throw failure("list", folder, e);
        }
    }

    public static String readText(FileSystem fs, FileStatus file, int maxBytes) {
        if (file.getLen() > maxBytes) {
            throw new DataException("%s has %s bytes, over the limit of %s for such a file; restore it"
                    .formatted(file.getPath(), file.getLen(), maxBytes));
        }
        try {
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(read(fs, file.getPath(), 0, (int) file.getLen())))
                    .toString();
        } catch (CharacterCodingException e) {
            throw new DataException(file.getPath() + " is not UTF-8 text; save it as that, or restore it", e);
        }
    }

    public static byte[] read(FileSystem fs, Path file, long position, int length) {
        try (FSDataInputStream in = fs.open(file)) {
            byte[] bytes = new byte[length];
            in.readFully(position, bytes);
            return bytes;
        } catch (IOException e) {
            throw failure("read", file, e);
        }
    }

    /** Waits until the bytes are on the disk, so that a crash after a rename cannot leave an empty file. */
    public static void sync(FSDataOutputStream out) throws IOException {
        if (out.hasCapability(StreamCapabilities.HSYNC)) {
            out.hsync();
        }
    }

    /** Whether a write failed for want of room. Java gives the system's error only as text. */
    public static boolean isFull(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .anyMatch(cause -> cause instanceof ClusterStorageCapacityExceededException
                        || String.valueOf(cause.getMessage()).matches("(?is).*(no space left|quota exceeded).*"));
    }

    /** A {@link DataException} where the user must mend something, else an {@link UncheckedIOException}. */
    public static RuntimeException failure(String verb, Path path, Throwable thrown) {
        // The local file system reports a failed write as an FSError.
        IOException cause = thrown instanceof IOException io ? io : new IOException(thrown.getMessage(), thrown);
        String message = "cannot " + verb + " " + path + ": ";
        if (cause instanceof EOFException) {
            return new DataException(message + "it is truncated; restore it", cause);
        }
        if (cause instanceof FileNotFoundException
                || cause instanceof AccessControlException
                || cause instanceof AccessDeniedException
                || cause instanceof UnsupportedFileSystemException) {
            return new DataException(message + cause.getMessage() + "; check the path and its permissions", cause);
        }
        return new UncheckedIOException(message + cause, cause);
    }
}
