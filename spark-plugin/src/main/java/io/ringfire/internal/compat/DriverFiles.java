package io.ringfire.internal.compat;

import io.ringfire.internal.datasets.OpenFiles;
import io.ringfire.internal.datasets.Storage;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.IsolatedRpcEndpoint;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.jspecify.annotations.Nullable;
import scala.PartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Serves one folder of the driver's to the executors, over Spark's own RPC, for as long as it is open. They use it through
 * {@link DriverFileSystem}. It can encrypt what they store, with a key that never leaves the driver's memory.
 */
public final class DriverFiles implements AutoCloseable {
    private static final int THREADS = 4;

    private final String id = UUID.randomUUID().toString();
    private final Folder root;
    private final @Nullable FileCipher cipher;
    private final OpenFiles inputs;
    private final Map<Path, FSDataOutputStream> outputs = new ConcurrentHashMap<>();
    private final RpcEnv rpc = SparkEnv.get().rpcEnv();
    private final RpcEndpointRef endpoint;

    public DriverFiles(Folder root, boolean encrypted) {
        this.root = root;
        cipher = encrypted ? new FileCipher() : null;
        inputs = new OpenFiles(root.fs());
        endpoint = rpc.setupEndpoint(id, new Endpoint());
    }

    /** The folder as tasks, and the driver too, should name it. */
    public Folder folder(Configuration hadoop) {
        return Folder.at(hadoop, served(root.path()).toString());
    }

    private Path served(Path path) {
        return new Path(DriverFileSystem.SCHEME, id, path.toUri().getPath());
    }

    private Path real(Object name) throws IOException {
        URI base = root.path().toUri();
        Path path = new Path(base.getScheme(), base.getAuthority(), (String) name);
        if (!Storage.isWithin(path, root.path())) {
            throw new FileNotFoundException(path + " is outside the folder that the driver serves");
        }
        return path;
    }

    private FileStatus served(FileStatus file) {
        return new FileStatus(
                file.getLen(),
                file.isDirectory(),
                1,
                file.getBlockSize(),
                file.getModificationTime(),
                served(file.getPath()));
    }

    private Object answer(Object[] request) throws IOException {
        FileSystem fs = root.fs();
        Path path = real(request[1]);
        return switch (DriverFileSystem.Operation.valueOf((String) request[0])) {
            case STATUS -> served(fs.getFileStatus(path));
            case LIST -> Arrays.stream(fs.listStatus(path)).map(this::served).toArray(FileStatus[]::new);
            case MKDIRS -> fs.mkdirs(path);
            case READ -> crypt(path, (long) request[2], inputs.read(path, (long) request[2], (int) request[3]));
            case CREATE -> {
                inputs.forget(path);
                IOUtils.closeStream(outputs.put(path, fs.create(path, (boolean) request[2])));
                if (cipher != null) {
                    cipher.created(path);
                }
                yield true;
            }
            case APPEND -> {
                FSDataOutputStream out = output(path);
                out.write(crypt(path, out.getPos(), (byte[]) request[2]));
                yield true;
            }
            case SYNC -> {
                Storage.sync(output(path));
                yield true;
            }
            case CLOSE -> {
                try (FSDataOutputStream out = output(path)) {
                    yield outputs.remove(path, out);
                }
            }
            case RENAME -> {
                Path target = real(request[2]);
                List.of(path, target).forEach(inputs::forget);
                boolean done = fs.rename(path, target);
                if (done && cipher != null) {
                    cipher.renamed(path, target);
                }
                yield done;
            }
            case DELETE -> {
                inputs.forget(path);
                outputs.keySet().stream()
                        .filter(file -> Storage.isWithin(file, path))
                        .forEach(file -> IOUtils.closeStream(outputs.remove(file)));
                yield fs.delete(path, (boolean) request[2]);
            }
        };
    }

    private FSDataOutputStream output(Path path) throws IOException {
        FSDataOutputStream out = outputs.get(path);
        if (out == null) {
            throw new IOException(path + " is not open for writing");
        }
        return out;
    }

    private byte[] crypt(Path path, long position, byte[] bytes) {
        return cipher == null ? bytes : cipher.apply(path, position, bytes);
    }

    /** Spark's RPC can load only its own classes, so requests are arrays, and failures have plain types. */
    private Object answerOrFailure(Object[] request) {
        try {
            return answer(request);
        } catch (FileNotFoundException e) {
            return new FileNotFoundException(e.getMessage());
        } catch (IOException | FSError e) {
            return new IOException("on the driver: " + e.getMessage());
        }
    }

    @Override
    public void close() {
        rpc.stop(endpoint);
        outputs.values().forEach(IOUtils::closeStream);
        inputs.close();
    }

    /** Isolated, so that a slow disk holds up none of Spark's own messages. */
    private final class Endpoint implements IsolatedRpcEndpoint {
        @Override
        public RpcEnv rpcEnv() {
            return rpc;
        }

        @Override
        public int threadCount() {
            return THREADS;
        }

        @Override
        public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
            return ScalaInterop.total(request -> call.reply(answerOrFailure((Object[]) request)));
        }
    }
}
