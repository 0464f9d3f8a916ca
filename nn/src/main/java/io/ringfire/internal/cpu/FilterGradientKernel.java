package io.ringfire.internal.cpu;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The filter gradient of a {@link ConvolutionStep}. Each part of the rows gives a partial gradient, and the parts are
 * added in a fixed order. If the partial gradients would be larger than the activations, the work is divided by output
 * channel instead.
 */
final class FilterGradientKernel implements Runnable {
    private static final int FILTER = 1;

    /**
     * The work on one block of channels for some number of rows.
     *
     * @param extractor makes a dense copy of the block's channels, unless it has them all
     */
    private record Piece(
            Primitives.@Nullable Primitive extractor,
            Primitives.Primitive convolution,
            Primitives.Primitive unpacker,
            long packedBytes) {}

    private final KernelContext context;
    private final RowSplit split;
    private final TypedMemory x;
    private final TypedMemory w;
    private final TypedMemory y;
    private final int blocks;
    private final int blockChannels;
    private final long filterSize;
    private final Map<Integer, Piece> byRows = new HashMap<>();

    FilterGradientKernel(ConvolutionStep step, KernelContext context) {
        this.context = context;
        ConvolutionStep.Geometry geometry = step.geometry();
        x = context.memory(step.x());
        w = context.memory(step.w());
        y = context.memory(step.y());
        filterSize = geometry.filter().points();
        blocks = blocks(geometry, context.workerPool().size());
        blockChannels = geometry.outputChannels() / blocks;
        split = RowSplit.of(geometry, context.workerPool().size() / blocks);
        split.sizes().forEach(rows -> byRows.put(rows, piece(split.piece(rows, blockChannels))));
        context.scratch().reserve(SharedScratch.Use.SHARED, (split.parts() - 1) * filterSize * Float.BYTES);
    }

    private static int blocks(ConvolutionStep.Geometry geometry, int workers) {
        boolean heavy = geometry.filter().points() * workers > geometry.output().points();
        int blocks = heavy && geometry.groups() == 1 ? workers : 1;
        while (blocks > 1
                && (workers % blocks != 0
                        || geometry.outputChannels() % (blocks * ConvolutionKernel.CHANNEL_BLOCK) != 0)) {
            blocks--;
        }
        return blocks;
    }

    private Piece piece(ConvolutionStep.Geometry geometry) {
        Primitives primitives = context.primitives();
        Primitives.Primitive convolution = primitives.convolution(ConvolutionStep.Pass.FILTER_GRADIENT, geometry);
        Domain output = geometry.output();
        Primitives.Primitive extractor = blocks == 1
                ? null
                : primitives.reorder(
                        primitives.channelsLast(output, (long) blocks * blockChannels), primitives.dense(output));
        long packedBytes = SharedScratch.aligned(convolution.bytes(FILTER));
        context.scratch()
                .reserve(SharedScratch.Use.STAGING, packedBytes + (blocks == 1 ? 0 : output.points() * Float.BYTES));
        Primitives.Primitive unpacker =
                primitives.reorder(convolution.layout(FILTER), primitives.plainFilter(geometry));
        return new Piece(extractor, convolution, unpacker, packedBytes);
    }

    @Override
    public void run() {
        context.workerPool().run(blocks * split.parts(), (worker, i) -> compute(worker, i / blocks, i % blocks));
        if (split.parts() > 1) {
            int tiles = Math.toIntExact((filterSize - 1) / CacheTiling.CAPACITY + 1);
            context.workerPool().share(tiles, filterSize * split.parts(), this::addParts);
        }
    }

    /** The first part goes straight to the result, and the others to the shared scratch space. */
    private void compute(int worker, int part, int block) {
        Piece piece = requireNonNull(byRows.get(split.rows(part)));
        long packed = context.scratch().address(SharedScratch.Use.STAGING, worker);
        long gradient = y.address(split.outputStart(part) + (long) block * blockChannels);
        Primitives.Primitive extractor = piece.extractor();
        if (extractor != null) {
            extractor.run(worker, gradient, packed + piece.packedBytes());
            gradient = packed + piece.packedBytes();
        }
        piece.convolution().run(worker, x.address(split.inputStart(part)), packed, gradient);
        long start = filterSize / blocks * block;
        long target =
                part == 0 ? w.address(start) : context.scratch().shared().address((part - 1) * filterSize + start);
        piece.unpacker().run(worker, packed, target);
    }

    private void addParts(int worker, int fromTile, int toTile) {
        float[] sums = context.threadScratches().get(worker).floats(0);
        float[] terms = context.threadScratches().get(worker).floats(1);
        TypedMemory others = context.scratch().shared();
        for (long tile = fromTile; tile < toTile; tile++) {
            long first = tile * CacheTiling.CAPACITY;
            int size = (int) Math.min(CacheTiling.CAPACITY, filterSize - first);
            w.read(first, sums, 0, size);
            for (int part = 1; part < split.parts(); part++) {
                others.read((part - 1) * filterSize + first, terms, 0, size);
                FloatTiles.ARITHMETIC.add(terms, sums, size);
            }
            w.write(first, sums, 0, size);
        }
    }
}
