package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.fs.BufferedFSInputStream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * Reads local files whose names are UTF-8 in a JVM that was started with an ASCII locale, such as {@code LC_ALL=C}. There
 * {@code java.io.File} cannot name them, and Hadoop's own class leaves them out of listings. NIO's URIs keep the bytes.
 */
public final class Utf8LocalFileSystem extends RawLocalFileSystem {
    static final boolean NEEDED = "ANSI_X3.4-1968".equals(System.getProperty("sun.jnu.encoding"));

    /** The Hadoop settings with which Spark's own readers use it, if they need to. */
    public static Map<String, String> settings() {
        return NEEDED
                ? Map.of("fs.file.impl", Utf8LocalFileSystem.class.getName(), "fs.file.impl.disable.cache", "true")
                : Map.of();
    }

    /** Every name in a local folder. Bytes that are not UTF-8 become U+FFFD. */
    static List<String> names(Path folder) throws IOException {
        try (Stream<java.nio.file.Path> entries = Files.list(toNio(folder))) {
            return entries.map(entry -> NEEDED
                            ? new File(entry.toUri().getPath()).getName()
                            : entry.getFileName().toString())
                    .toList();
        }
    }

    private static java.nio.file.Path toNio(Path absolute) {
        String path = absolute.toUri().getPath();
        // URI's own escaping would also normalise the accents.
        return NEEDED
                ? java.nio.file.Path.of(URI.create("file://"
                        + URLEncoder.encode(path, UTF_8).replace("+", "%20").replace("%2F", "/")))
                : java.nio.file.Path.of(path);
    }

    private static boolean isAscii(Path path) {
        return path.toString().chars().allMatch(letter -> letter < 128);
    }

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
        if (isAscii(path)) {
            return super.getFileStatus(path);
        }
        Path qualified = makeQualified(path);
        try {
            BasicFileAttributes file = Files.readAttributes(toNio(qualified), BasicFileAttributes.class);
            return new FileStatus(
                    file.size(),
                    file.isDirectory(),
                    1,
                    getDefaultBlockSize(path),
                    file.lastModifiedTime().toMillis(),
                    qualified);
        } catch (NoSuchFileException e) {
            throw new FileNotFoundException("File " + path + " does not exist");
        }
    }

    @Override
    public boolean exists(Path path) {
        return Files.exists(toNio(makeQualified(path)));
    }

    @Override
    public FileStatus[] listStatus(Path path) throws IOException {
        FileStatus folder = getFileStatus(path);
        if (!folder.isDirectory()) {
            return new FileStatus[] {folder};
        }
        return names(folder.getPath()).stream()
                .flatMap(name -> Storage.status(this, Storage.child(folder.getPath(), name)).stream())
                .toArray(FileStatus[]::new);
    }

    @Override
    public FSDataInputStream open(Path path, int bufferBytes) throws IOException {
        return isAscii(path)
                ? super.open(path, bufferBytes)
                : new FSDataInputStream(new BufferedFSInputStream(
                        new Input(FileChannel.open(toNio(getFileStatus(path).getPath()))), bufferBytes));
    }

    private static final class Input extends FSInputStream {
        private final FileChannel file;

        Input(FileChannel file) {
            this.file = file;
        }

        @Override
        public void seek(long position) throws IOException {
            file.position(position);
        }

        @Override
        public long getPos() throws IOException {
            return file.position();
        }

        @Override
        public boolean seekToNewSource(long position) {
            return false;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 255;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            return file.read(ByteBuffer.wrap(bytes, offset, length));
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
