package io.ringfire.internal.datasets;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RowLayoutTest {
    @Test
    void packsColumnsInOrder() {
        assertThat(Samples.MIXED.width()).isEqualTo(38);
        assertThat(Stream.of("image", "signal", "count", "label").map(Samples.MIXED::offset))
                .containsExactly(0, 18, 30, 34);
    }

    @Test
    void refusesBadColumns() {
        Column x = Column.feature("x", ElementType.UINT8);
        Samples.assertRefused(() -> RowLayout.of(x, x), "two columns", "'x'");
        Samples.assertRefused(() -> RowLayout.of(Column.label("y", ElementType.INT32)), "at least one feature");
        Samples.assertRefused(() -> Column.feature("id", ElementType.INT32), "'id'");
        Samples.assertRefused(() -> Column.feature("x", ElementType.UINT8, 3, 0), "[3, 0]");
        Samples.assertRefused(() -> Column.feature("x", ElementType.FLOAT32, 65536, 65536, 65536, 65536), "at most");
        Samples.assertRefused(() -> Samples.MIXED.offset("nope"), "'nope'", "signal");
    }
}
