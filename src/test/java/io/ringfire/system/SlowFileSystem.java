package io.ringfire.system;

import java.io.IOException;
import java.net.URI;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/** The local file system as "slow:", on which each open and each read can be delayed. It counts opens of partitions. */
public final class SlowFileSystem extends RawLocalFileSystem {
    static final AtomicInteger OPENS = new AtomicInteger();
    static volatile int delayMillis;

    @Override
    public URI getUri() {
        return URI.create("slow:///");
    }

    @Override
    public String getScheme() {
        return "slow";
    }

    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
        OPENS.addAndGet(path.getName().endsWith(".arrow") ? 1 : 0);
        pause();
        return new FSDataInputStream(super.open(path, bufferSize)) {
            @Override
            public void readFully(long position, byte[] bytes, int offset, int length) throws IOException {
                pause();
                super.readFully(position, bytes, offset, length);
            }

            @Override
            public void readFully(long position, byte[] bytes) throws IOException {
                readFully(position, bytes, 0, bytes.length);
            }
        };
    }

    private static void pause() {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(delayMillis));
    }
}
