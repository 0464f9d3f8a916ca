package io.ringfire.internal.testing;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.train.data.RowSource;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** Rows in memory. A row's id is 1000 more than its position. */
public final class ArrayRows implements RowSource {
    public static final int FIRST_ID = 1000;

    /** If set, the labels are these numbers, equally many for each row, and not the classes. */
    public double[] targets;

    public DataType targetType = DataType.F32;

    /** If set, each row's weight. */
    public double[] weights;

    /** If set, the shape of every input's rows. */
    public Shape storedShape;

    private final Map<String, double[]> inputs;
    private final DataType type;
    private final int[] labels;

    public ArrayRows(Map<String, double[]> inputs, DataType type, int[] labels) {
        this.inputs = inputs;
        this.type = type;
        this.labels = labels;
    }

    /** Noise for each of a network's inputs, in which every tenth value tells the label. */
    public static ArrayRows random(Graph graph, DataType type, int rows, long seed) {
        Random random = new Random(seed);
        int classes = graph.shape(graph.trainedOutput()).elements();
        int[] labels = random.ints(rows, 0, classes).toArray();
        Map<String, double[]> inputs = new HashMap<>();
        for (String input : graph.inputs()) {
            int width = graph.shape(input).elements();
            double[] values = new double[rows * width];
            Arrays.setAll(
                    values, i -> i % width % 10 == 0 ? 255.0 * labels[i / width] / classes : 256 * random.nextDouble());
            inputs.put(input, values);
        }
        return new ArrayRows(inputs, type, labels);
    }

    /** The array itself, for tests that spoil a value. */
    public double[] values(String input) {
        return inputs.get(input);
    }

    public int[] labels() {
        return labels;
    }

    @Override
    public long rows() {
        return labels.length;
    }

    @Override
    public DataType type(String input) {
        return type;
    }

    @Override
    public Optional<Shape> storedShape(String input) {
        return Optional.ofNullable(storedShape);
    }

    @Override
    public void readInput(String input, long firstRow, int count, ByteBuffer target) {
        target.put(type.encode(range(inputs.get(input), firstRow, count)));
    }

    @Override
    public void readLabels(long firstRow, int count, ByteBuffer target) {
        if (targets == null) {
            Arrays.stream(labels, (int) firstRow, (int) firstRow + count).forEach(target::putInt);
        } else {
            target.put(targetType.encode(range(targets, firstRow, count)));
        }
    }

    @Override
    public boolean isWeighted() {
        return weights != null;
    }

    @Override
    public void readWeights(long firstRow, int count, ByteBuffer target) {
        target.put(DataType.F32.encode(range(weights, firstRow, count)));
    }

    private double[] range(double[] column, long firstRow, int count) {
        int width = column.length / labels.length;
        return Arrays.copyOfRange(column, (int) firstRow * width, ((int) firstRow + count) * width);
    }

    @Override
    public long id(long row) {
        return FIRST_ID + row;
    }
}
