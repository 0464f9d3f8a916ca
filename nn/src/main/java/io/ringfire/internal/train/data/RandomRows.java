package io.ringfire.internal.train.data;

import io.ringfire.internal.common.CounterRandom;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.CrossEntropyOp;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;

/** Seeded random bytes and labels, for tests of a device and for benchmarks. */
public record RandomRows(Graph graph, long rows) implements RowSource {
    @Override
    public DataType type(String input) {
        return DataType.U8;
    }

    @Override
    public void readInput(String input, long firstRow, int count, ByteBuffer target) {
        CounterRandom random = new CounterRandom(0).fork(input);
        int width = graph.shape(input).elements();
        for (long i = firstRow * width; i < (firstRow + count) * width; i++) {
            target.put((byte) random.bits(i));
        }
    }

    @Override
    public void readLabels(long firstRow, int count, ByteBuffer target) {
        Shape output = graph.shape(graph.trainedOutput());
        int classes = output.size(CrossEntropyOp.classAxis(output));
        int width = output.elements() / classes;
        CounterRandom random = new CounterRandom(1);
        for (long i = firstRow * width; i < (firstRow + count) * width; i++) {
            if (output.rank() == 1) {
                target.putInt(random.below(i, classes));
            } else {
                target.put((byte) random.below(i, classes));
            }
        }
    }

    @Override
    public long id(long row) {
        return row;
    }
}
