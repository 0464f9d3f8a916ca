package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;

/**
 * A small image set that needs no download: one of ten noisy figures, of a random size, place and colour, in CIFAR's
 * layout. Each figure is its own mirror image, so a horizontal flip keeps the class. A row depends only on its split
 * and id, and is the same on every JVM.
 */
public final class GeneratedImages {
    private static final int TRAIN_ROWS = 4000;
    private static final int TEST_ROWS = 1000;
    private static final int CHUNK_ROWS = 500;
    private static final int SIDE = 32;

    private GeneratedImages() {}

    /** Splits "train" and "test", each with equally many rows of every class. */
    public static ChunkedData open() {
        Map<String, List<RowChunk>> splits = new LinkedHashMap<>();
        splits.put(Split.TRAIN, chunks(Split.TRAIN, TRAIN_ROWS));
        splits.put(Split.TEST, chunks(Split.TEST, TEST_ROWS));
        List<String> names = Stream.of(Figure.values())
                .map(figure -> figure.name().toLowerCase(Locale.ROOT))
                .toList();
        return new ChunkedData("generated images", Cifar.LAYOUT, names, splits);
    }

    private static List<RowChunk> chunks(String split, int rows) {
        return IntStream.range(0, rows / CHUNK_ROWS)
                .<RowChunk>mapToObj(i -> new Chunk(split, i * CHUNK_ROWS))
                .toList();
    }

    enum Figure {
        DISC,
        RING,
        TRIANGLE,
        PLUS,
        CROSS,
        HORIZONTAL_BAR,
        VERTICAL_BAR,
        HORIZONTAL_STRIPES,
        VERTICAL_STRIPES,
        DOTS;

        /** Whether it covers a point, x from its axis and y down from its centre, in radii. */
        boolean covers(double x, double y) {
            double across = Math.abs(x);
            double along = Math.abs(y);
            double distance = Math.sqrt(x * x + y * y);
            return across <= 1
                    && along <= 1
                    && switch (this) {
                        case DISC -> distance <= 1;
                        case RING -> distance <= 1 && distance >= 0.65;
                        case TRIANGLE -> 2 * across <= y + 1;
                        case PLUS -> Math.min(across, along) <= 0.22;
                        case CROSS -> Math.abs(across - along) <= 0.28;
                        case HORIZONTAL_BAR -> along <= 0.35;
                        case VERTICAL_BAR -> across <= 0.35;
                        case HORIZONTAL_STRIPES -> along <= 0.2 || along >= 0.6;
                        case VERTICAL_STRIPES -> across <= 0.2 || across >= 0.6;
                        case DOTS -> Math.min(across, along) >= 0.4;
                    };
        }
    }

    private static byte[] draw(String split, long id) {
        // Random's sequence is fixed by its specification; the hash keeps the seeds of neighbours far apart.
        Random random = new Random(RowHash.of((split + id).getBytes(UTF_8)));
        int label = (int) (id % Figure.values().length);
        Figure figure = Figure.values()[label];
        double radius = 9 + 3 * random.nextDouble();
        double centreX = (SIDE - 1) / 2.0 + 6 * (random.nextDouble() - 0.5);
        double centreY = (SIDE - 1) / 2.0 + 6 * (random.nextDouble() - 0.5);
        // Noise is mostly light, but drowns a few figures, so that no network is always right.
        double grain = random.nextDouble();
        int noise = 20 + (int) (100 * grain * grain);
        double contrast = random.nextInt(25) == 0 ? 0.3 * random.nextDouble() : 1;
        byte[] content = new byte[Cifar.LAYOUT.width()];
        ByteBuffer view = RowLayout.view(content);
        for (int channel = 0; channel < 3; channel++) {
            int ground = random.nextInt(90);
            int ink = ground + (int) (contrast * (130 + random.nextInt(126) - ground));
            for (int y = 0; y < SIDE; y++) {
                for (int x = 0; x < SIDE; x++) {
                    int value = figure.covers((x - centreX) / radius, (y - centreY) / radius) ? ink : ground;
                    view.put((byte) Math.max(0, Math.min(255, value + random.nextInt(2 * noise + 1) - noise)));
                }
            }
        }
        view.putInt(label);
        return content;
    }

    private static final class Chunk implements RowChunk {
        private final String split;
        private final int firstId;

        Chunk(String split, int firstId) {
            this.split = split;
            this.firstId = firstId;
        }

        @Override
        public long firstId() {
            return firstId;
        }

        @Override
        public int count() {
            return CHUNK_ROWS;
        }

        @Override
        public List<PackedRow> read(Configuration conf) {
            return IntStream.range(firstId, firstId + CHUNK_ROWS)
                    .mapToObj(id -> new PackedRow(id, draw(split, id)))
                    .toList();
        }
    }
}
