package io.ringfire.internal.datasets;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Positioned reads from many files, for any number of threads. Files stay open, up to a share of the process's limit. Any
 * further file is opened for each read: batches cycle through all files, so evicting one would only thrash.
 */
public final class OpenFiles implements AutoCloseable {
    private static final long MOST =
            ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system
                    ? system.getMaxFileDescriptorCount() / 4
                    : 1024;

    /** Hadoop gives each stream a buffer, which positioned reads do not use. */
    private static final int BUFFER_BYTES = 512;

    private static final AtomicLong HELD = new AtomicLong();

    private final FileSystem fs;
    private final Map<Path, FSDataInputStream> streams = new HashMap<>();
    private boolean closed;

    public OpenFiles(FileSystem fs) {
        this.fs = fs;
    }

    public byte[] read(Path file, long position, int length) throws IOException {
        FSDataInputStream in = kept(file);
        if (in == null) {
            in = fs.open(file, BUFFER_BYTES);
            if (!keep(file, in)) {
                try (FSDataInputStream once = in) {
                    return read(once, position, length);
                }
            }
        }
        return read(in, position, length);
    }

    private static byte[] read(FSDataInputStream in, long position, int length) throws IOException {
        byte[] bytes = new byte[length];
        in.readFully(position, bytes);
        // An idle stream of an object store would hold one of its few connections.
        if (in.hasCapability(StreamCapabilities.UNBUFFER)) {
            in.unbuffer();
        }
        return bytes;
    }

    private synchronized @Nullable FSDataInputStream kept(Path file) {
        return streams.get(file);
    }

    private synchronized boolean keep(Path file, FSDataInputStream in) {
        boolean kept = !closed && HELD.get() < MOST && streams.putIfAbsent(file, in) == null;
        HELD.addAndGet(kept ? 1 : 0);
        return kept;
    }

    /** Closes the files at or under a path, which is about to change. */
    public synchronized void forget(Path path) {
        closeIf(file -> Storage.isWithin(file, path));
    }

    @Override
    public synchronized void close() {
        closed = true;
        closeIf(file -> true);
    }

    private void closeIf(Predicate<Path> wanted) {
        for (Path file : streams.keySet().stream().filter(wanted).toList()) {
            HELD.decrementAndGet();
            IOUtils.closeStream(streams.remove(file));
        }
    }
}
