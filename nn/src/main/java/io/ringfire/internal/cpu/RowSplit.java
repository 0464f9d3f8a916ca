package io.ringfire.internal.cpu;

import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Divides a convolution's rows into parts whose sizes differ by at most one, so that only two primitives are needed.
 */
record RowSplit(ConvolutionStep.Geometry geometry, int parts) {
    /** Multiplications, below which a part is not worth another thread. */
    private static final long MIN_PART_PRODUCTS = 1 << 19;

    static RowSplit of(ConvolutionStep.Geometry geometry, int workers) {
        long products = geometry.output().points()
                / geometry.outputChannels()
                * geometry.filter().points();
        long worthwhile = Math.max(1, products / MIN_PART_PRODUCTS);
        return new RowSplit(geometry, (int)
                Math.min(worthwhile, Math.min(workers, geometry.input().n())));
    }

    /** The distinct row counts of the parts. */
    List<Integer> sizes() {
        return IntStream.range(0, parts).mapToObj(this::rows).distinct().toList();
    }

    int rows(int part) {
        return firstRow(part + 1) - firstRow(part);
    }

    private int firstRow(int part) {
        return WorkerPool.boundary(geometry.input().n(), parts, part);
    }

    /** The index of a part's first element in the input. */
    long inputStart(int part) {
        return geometry.input().points() / geometry.input().n() * firstRow(part);
    }

    long outputStart(int part) {
        return geometry.output().points() / geometry.input().n() * firstRow(part);
    }

    /** The convolution of that many rows. Those of a linear layer become one line of pixels, which oneDNN blocks well. */
    ConvolutionStep.Geometry piece(int rows, int outputChannels) {
        Domain input = geometry.input();
        boolean linear = input.h() * input.w() == 1
                && geometry.height().equals(Window.POINT)
                && geometry.width().equals(Window.POINT);
        Domain part = linear ? new Domain(1, 1, rows, input.c()) : new Domain(rows, input.h(), input.w(), input.c());
        return new ConvolutionStep.Geometry(
                part, outputChannels, geometry.height(), geometry.width(), geometry.groups());
    }
}
