package io.ringfire.internal.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.datasets.Storage;
import io.ringfire.internal.weights.ByteSource;
import io.ringfire.internal.weights.ChunkingStream;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Spool;
import io.ringfire.internal.weights.Weights;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** A folder of small files, which are read whole and replaced whole. It need not exist yet. */
public record Folder(FileSystem fs, Path path) {
    private static final int MAX_TEXT_BYTES = 64 << 20;

    /** Writes a file's contents. */
    public interface Contents {
        void writeTo(OutputStream out) throws IOException;
    }

    /** Creates a file at the given path. */
    public interface Creator {
        void create(Path file) throws IOException;
    }

    public static Folder at(Configuration conf, String location) {
        Path path = parse(location);
        FileSystem fs = Storage.of(conf, path);
        return new Folder(fs, fs.makeQualified(path));
    }

    /** A path that the user gave. */
    public static Path parse(String location) {
        try {
            return new Path(location);
        } catch (IllegalArgumentException e) {
            throw new BadInputException("'" + location + "' is not a valid path: " + e.getMessage(), e);
        }
    }

    public Folder child(String name) {
        return new Folder(fs, new Path(path, name));
    }

    /** Whether it is on this host's own file system, which other hosts and other users may not reach. */
    public boolean isLocal() {
        return "file".equals(path.toUri().getScheme());
    }

    public Folder parent() {
        return path.isRoot() ? this : new Folder(fs, path.getParent());
    }

    public boolean isFolder() {
        return Storage.status(fs, path).filter(FileStatus::isDirectory).isPresent();
    }

    public boolean exists() {
        return Storage.status(fs, path).isPresent();
    }

    public boolean has(String name) {
        return child(name).exists();
    }

    /** The names in it, sorted; none if it does not exist. */
    public List<String> names() {
        return exists() ? Storage.list(fs, path).keySet().stream().sorted().toList() : List.of();
    }

    /** Without the byte-order mark that some editors add. */
    public String readText(String name) {
        String text = Storage.readText(fs, Storage.existing(fs, new Path(path, name)), MAX_TEXT_BYTES);
        return text.startsWith("\ufeff") ? text.substring(1) : text;
    }

    /** Reads a safetensors file into the heap. */
    public Weights readWeights(String name) {
        return readWeights(name, (tensor, why) -> {
            throw new BadInputException(child(name) + ": tensor " + tensor + " " + why);
        });
    }

    /** A tensor that no network can use goes to {@code unusable}, with the reason. */
    public Weights readWeights(String name, BiConsumer<String, String> unusable) {
        FileStatus file = weightFile(name);
        DriverHeap.require(file.getLen(), "the weights in " + file.getPath());
        Spool bytes = Spool.inHeap();
        try (InputStream in = fs.open(file.getPath());
                OutputStream out = new ChunkingStream(ByteSource.PIECE_BYTES, bytes::append)) {
            in.transferTo(out);
        } catch (IOException e) {
            throw Storage.failure("read", file.getPath(), e);
        }
        return Safetensors.open(bytes, bytes.size(), file.getPath().toString(), unusable);
    }

    /** Opens a safetensors file. Its tensors are read when they are used, so it must stay as it is. */
    public Weights openWeights(String name) {
        FileStatus file = weightFile(name);
        ByteSource bytes = ByteSource.fetching(index -> {
            long start = (long) index * ByteSource.CHUNK_BYTES;
            return Storage.read(
                    fs, file.getPath(), start, (int) Math.min(ByteSource.CHUNK_BYTES, file.getLen() - start));
        });
        return Safetensors.open(bytes, file.getLen(), file.getPath().toString());
    }

    private FileStatus weightFile(String name) {
        FileStatus file = Storage.existing(fs, new Path(path, name));
        BadInputException.require(file.isFile(), "%s is a folder, not a safetensors file", file.getPath());
        return file;
    }

    public void writeText(String name, String text) {
        write(name, out -> out.write(text.getBytes(UTF_8)));
    }

    /** The file appears under its name only once it is whole; a failure leaves any earlier one as it was. */
    public void write(String name, Contents contents) {
        create(name, temporary -> {
            try (FSDataOutputStream out = fs.create(temporary, false)) {
                contents.writeTo(out);
                Storage.sync(out);
            }
        });
    }

    /** The same, for a library that opens the file itself. */
    public void create(String name, Creator creator) {
        Path target = new Path(path, name);
        Path temporary = new Path(path, "_" + name + "." + UUID.randomUUID() + ".tmp");
        try (Resources cleanUp = new Resources()) {
            cleanUp.own(() -> fs.delete(temporary, false));
            creator.create(temporary);
            if (!renameOnto(temporary, target) && !(fs.delete(target, false) && fs.rename(temporary, target))) {
                throw new IOException("the file system refused to rename " + temporary.getName());
            }
        } catch (IOException | FSError e) {
            throw Storage.failure("write", target, e);
        }
    }

    /** Where the target exists, HDFS returns false and S3A throws. */
    private boolean renameOnto(Path source, Path target) throws IOException {
        try {
            return fs.rename(source, target);
        } catch (FileAlreadyExistsException e) {
            return false;
        }
    }

    public void renameTo(Folder target) {
        try {
            if (target.exists() || !fs.rename(path, target.path)) {
                throw new IOException("it exists, or the file system refused to rename " + path.getName());
            }
        } catch (IOException e) {
            throw Storage.failure("create", target.path, e);
        }
    }

    public void delete() {
        try {
            fs.delete(path, true);
        } catch (IOException e) {
            throw Storage.failure("delete", path, e);
        }
    }

    public void deleteIfEmpty() {
        try {
            if (isFolder() && names().isEmpty()) {
                fs.delete(path, false);
            }
        } catch (IOException e) {
            throw Storage.failure("delete", path, e);
        }
    }

    /** Writes and removes a file in the nearest folder that exists, so that it leaves nothing behind. */
    public void requireWritable(String remedy) {
        try {
            Path nearest = path;
            while (nearest.getParent() != null && !fs.exists(nearest)) {
                nearest = nearest.getParent();
            }
            if (!fs.getFileStatus(nearest).isDirectory()) {
                throw new IOException(nearest + " is a file");
            }
            Path probe = new Path(nearest, "_ringfire-" + UUID.randomUUID());
            fs.create(probe, false).close();
            fs.delete(probe, false);
        } catch (IOException e) {
            throw new BadInputException(
                    "cannot write to " + path + ": "
                            + String.valueOf(e.getMessage()).lines().findFirst().orElse("") + "; " + remedy,
                    e);
        }
    }

    @Override
    public String toString() {
        return path.toString();
    }
}
