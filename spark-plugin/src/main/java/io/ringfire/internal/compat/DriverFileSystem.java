package io.ringfire.internal.compat;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.Threads;
import io.ringfire.internal.weights.ByteSource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketException;
import java.net.URI;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.fs.Syncable;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.util.RpcUtils;
import org.jspecify.annotations.Nullable;

/** The folder of a {@link DriverFiles}, from any JVM of the application. A path's authority names the server. */
public final class DriverFileSystem extends FileSystem {
    static final String SCHEME = "ringfire-driver";

    /** What a client can ask. A request is the operation's name, a path, and the operation's arguments. */
    enum Operation {
        STATUS,
        LIST,
        MKDIRS,
        READ,
        CREATE,
        APPEND,
        SYNC,
        CLOSE,
        RENAME,
        DELETE
    }

    private URI uri = URI.create(SCHEME + ":///");
    private @Nullable RpcEndpointRef driver;

    /** Hadoop's cache would keep one for each fit. */
    static void register(Configuration conf) {
        conf.set("fs." + SCHEME + ".impl", DriverFileSystem.class.getName());
        conf.setBoolean("fs." + SCHEME + ".impl.disable.cache", true);
    }

    @Override
    public void initialize(URI name, Configuration conf) throws IOException {
        super.initialize(name, conf);
        uri = URI.create(SCHEME + "://" + name.getAuthority());
        driver = remotely(() -> RpcUtils.makeDriverRef(
                name.getAuthority(), SparkEnv.get().conf(), SparkEnv.get().rpcEnv()));
    }

    private static <T> T remotely(Supplier<T> call) throws IOException {
        try {
            return call.get();
        } catch (Exception e) {
            // Scala throws checked exceptions undeclared.
            if (e instanceof InterruptedException) {
                throw Threads.unchecked(e, "the driver's files were in use");
            }
            SocketException lost =
                    new SocketException("the driver does not answer: " + Objects.requireNonNullElse(e.getCause(), e));
            lost.initCause(e);
            throw lost;
        }
    }

    private Object ask(Operation operation, Path path, Object... arguments) throws IOException {
        Object[] request = Stream.concat(
                        Stream.of(operation.name(), path.toUri().getPath()), Arrays.stream(arguments))
                .toArray();
        Object reply = remotely(() -> requireNonNull(driver).askSync(request, ScalaInterop.tag(Object.class)));
        if (reply instanceof IOException failure) {
            throw failure;
        }
        return reply;
    }

    @Override
    public URI getUri() {
        return uri;
    }

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
        return (FileStatus) ask(Operation.STATUS, path);
    }

    @Override
    public FileStatus[] listStatus(Path path) throws IOException {
        return (FileStatus[]) ask(Operation.LIST, path);
    }

    @Override
    public boolean mkdirs(Path path, FsPermission permission) throws IOException {
        return (boolean) ask(Operation.MKDIRS, path);
    }

    @Override
    public boolean rename(Path path, Path target) throws IOException {
        return (boolean) ask(Operation.RENAME, path, target.toUri().getPath());
    }

    @Override
    public boolean delete(Path path, boolean recursive) throws IOException {
        return (boolean) ask(Operation.DELETE, path, recursive);
    }

    @Override
    public FSDataInputStream open(Path path, int bufferBytes) throws IOException {
        return new FSDataInputStream(new Input(path, getFileStatus(path).getLen()));
    }

    @Override
    public FSDataOutputStream create(
            Path path,
            FsPermission permission,
            boolean overwrite,
            int bufferBytes,
            short replication,
            long blockBytes,
            Progressable progress)
            throws IOException {
        ask(Operation.CREATE, path, overwrite);
        return new FSDataOutputStream(new Output(path), null);
    }

    @Override
    public FSDataOutputStream append(Path path, int bufferBytes, Progressable progress) {
        throw new UnsupportedOperationException("the driver's files cannot be appended to");
    }

    @Override
    public Path getWorkingDirectory() {
        return new Path("/");
    }

    @Override
    public void setWorkingDirectory(Path folder) {
        throw new UnsupportedOperationException("the driver's files have absolute paths");
    }

    private final class Input extends FSInputStream {
        private final Path path;
        private final long size;
        private long position;

        Input(Path path, long size) {
            this.path = path;
            this.size = size;
        }

        @Override
        public int read(long at, byte[] target, int offset, int length) throws IOException {
            if (at >= size) {
                return -1;
            }
            int count = (int) Math.min(size - at, Math.min(length, ByteSource.PIECE_BYTES));
            System.arraycopy(ask(Operation.READ, path, at, count), 0, target, offset, count);
            return count;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            int count = read(position, target, offset, length);
            position += Math.max(0, count);
            return count;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 255;
        }

        @Override
        public void seek(long at) {
            position = at;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public boolean seekToNewSource(long at) {
            return false;
        }
    }

    private final class Output extends OutputStream implements Syncable, StreamCapabilities {
        private final Path path;
        private final ByteArrayOutputStream unsent = new ByteArrayOutputStream();
        private boolean closed;

        Output(Path path) {
            this.path = path;
        }

        @Override
        public void write(int value) {
            unsent.write(value);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            for (int done = 0; done < length; done += ByteSource.PIECE_BYTES) {
                unsent.write(bytes, offset + done, Math.min(ByteSource.PIECE_BYTES, length - done));
                if (unsent.size() >= ByteSource.PIECE_BYTES) {
                    hflush();
                }
            }
        }

        @Override
        public boolean hasCapability(String capability) {
            return capability.equals(StreamCapabilities.HSYNC);
        }

        @Override
        public void hflush() throws IOException {
            byte[] bytes = unsent.toByteArray();
            unsent.reset();
            ask(Operation.APPEND, path, (Object) bytes);
        }

        @Override
        public void hsync() throws IOException {
            hflush();
            ask(Operation.SYNC, path);
        }

        @Override
        public void close() throws IOException {
            if (!closed) {
                closed = true;
                hflush();
                ask(Operation.CLOSE, path);
            }
        }
    }
}
