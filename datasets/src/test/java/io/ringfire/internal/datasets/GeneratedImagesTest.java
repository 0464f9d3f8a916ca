package io.ringfire.internal.datasets;

import static io.ringfire.internal.datasets.Samples.CONF;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GeneratedImagesTest {
    private final ChunkedData data = GeneratedImages.open();

    @Test
    void splitsAreBalancedAndShareNoRow() {
        List<PackedRow> train = data.read(CONF, Split.TRAIN);
        List<PackedRow> test = data.read(CONF, Split.TEST);
        assertThat(data.classNames()).hasSize(10).doesNotHaveDuplicates();
        assertThat(train.stream().mapToLong(PackedRow::id).toArray())
                .isEqualTo(LongStream.range(0, 4000).toArray());
        assertThat(test.stream()
                        .collect(Collectors.groupingBy(Samples::labelOfImage, Collectors.counting()))
                        .values())
                .hasSize(10)
                .containsOnly(100L);
        assertThat(Stream.concat(train.stream(), test.stream())
                        .map(PackedRow::hash)
                        .distinct()
                        .count())
                .isEqualTo(5000);
    }

    @Test
    void aChunkGivesTheSameRowsAnywhere() {
        RowChunk chunk = data.chunks(Split.TEST).get(1);
        assertThat(Samples.viaSerialization(chunk, RowChunk.class).read(CONF)).isEqualTo(chunk.read(CONF));
    }

    @Test
    void everyFigureIsItsOwnMirrorImage() {
        Random random = new Random(1);
        for (GeneratedImages.Figure figure : GeneratedImages.Figure.values()) {
            for (int i = 0; i < 500; i++) {
                double x = random.nextDouble();
                double y = 2 * random.nextDouble() - 1;
                assertThat(figure.covers(-x, y)).isEqualTo(figure.covers(x, y));
            }
        }
    }
}
