package io.ringfire.internal.datasets;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;

/** Feeds a reader seeded corruptions of a good file. It may accept or refuse each, but no more, and in little memory. */
public final class Mutations {
    private static final int[] EXTREMES = {0, -1, 1, Integer.MAX_VALUE, Integer.MIN_VALUE, 1 << 30, 1 << 24, 8000};
    private static final long MAX_ALLOCATED_BYTES = 32 << 20;

    /** Reads all of a file. */
    public interface Reader {
        void read(byte[] bytes) throws IOException;
    }

    private Mutations() {}

    public static void check(byte[] good, int count, Reader reader) throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        reader.read(good.clone());
        Random random = new Random(1);
        int refused = 0;
        for (int i = 0; i < count; i++) {
            byte[] bytes = mutate(good, random);
            long before = threads.getCurrentThreadAllocatedBytes();
            try {
                reader.read(bytes);
            } catch (DataException e) {
                refused++;
            } catch (RuntimeException e) {
                throw new AssertionError("mutation " + i, e);
            }
            assertThat(threads.getCurrentThreadAllocatedBytes() - before)
                    .as("bytes allocated for mutation %s", i)
                    .isLessThan(MAX_ALLOCATED_BYTES);
        }
        assertThat(refused).isGreaterThan(count / 10);
    }

    private static byte[] mutate(byte[] good, Random random) {
        byte[] bytes = good.clone();
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            int at = random.nextInt(bytes.length - 4);
            switch (random.nextInt(12)) {
                case 0 -> {
                    return Arrays.copyOf(bytes, at);
                }
                case 1, 2, 3 ->
                    ByteBuffer.wrap(bytes)
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .putInt(at & ~3, EXTREMES[random.nextInt(EXTREMES.length)]);
                case 4, 5, 6 -> bytes[at] = (byte) random.nextInt();
                default -> bytes[at] = (byte) (bytes[at] ^ (1 << random.nextInt(8)));
            }
        }
        return bytes;
    }
}
