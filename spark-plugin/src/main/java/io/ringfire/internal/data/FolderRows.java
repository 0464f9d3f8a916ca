package io.ringfire.internal.data;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.SplitReader;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.train.data.RowSource;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A Ringfire folder's split as the trainer sees it. */
public final class FolderRows implements RowSource, AutoCloseable {
    private final SplitReader reader;
    private final String label;
    private final @Nullable String weight;
    private final Map<String, Column> inputs;

    FolderRows(SplitReader reader, RowLayout layout, Map<String, Column> inputs) {
        this.reader = reader;
        this.inputs = inputs;
        label = layout.label().orElseThrow().name();
        weight = layout.weight().map(Column::name).orElse(null);
    }

    @Override
    public long rows() {
        return reader.rows();
    }

    @Override
    public DataType type(String input) {
        return Inputs.type(requireNonNull(inputs.get(input)));
    }

    @Override
    public void readInput(String input, long firstRow, int count, ByteBuffer target) {
        reader.read(requireNonNull(inputs.get(input)).name(), firstRow, count, target);
    }

    @Override
    public void readLabels(long firstRow, int count, ByteBuffer target) {
        reader.read(label, firstRow, count, target);
    }

    @Override
    public Optional<Shape> storedShape(String input) {
        return Optional.of(Inputs.shape(requireNonNull(inputs.get(input))));
    }

    @Override
    public boolean isWeighted() {
        return weight != null;
    }

    @Override
    public void readWeights(long firstRow, int count, ByteBuffer target) {
        reader.read(requireNonNull(weight), firstRow, count, target);
    }

    @Override
    public long id(long row) {
        long[] id = new long[1];
        reader.readIds(row, 1, id);
        return id[0];
    }

    @Override
    public void close() {
        reader.close();
    }
}
