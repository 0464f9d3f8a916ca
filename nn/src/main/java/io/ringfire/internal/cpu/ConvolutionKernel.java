package io.ringfire.internal.cpu;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The forward pass or the data gradient of a {@link ConvolutionStep}. It packs the filter, then divides the rows among
 * the threads.
 */
final class ConvolutionKernel implements Runnable {
    private static final int FILTER = 1;

    /** oneDNN's layouts keep up to this many output channels together. */
    static final int CHANNEL_BLOCK = 64;

    /** A primitive, and where in the shared scratch space its form of the filter lies. */
    private record Piece(Primitives.Primitive primitive, long offset) {}

    private final WorkerPool workerPool;
    private final SharedScratch scratch;
    private final RowSplit split;
    private final TypedMemory x;
    private final TypedMemory w;
    private final TypedMemory y;
    private final List<Piece> packers = new ArrayList<>();
    private final Map<Integer, Piece> byRows = new HashMap<>();

    ConvolutionKernel(ConvolutionStep step, KernelContext context) {
        workerPool = context.workerPool();
        scratch = context.scratch();
        split = RowSplit.of(step.geometry(), workerPool.size());
        x = context.memory(step.x());
        w = context.memory(step.w());
        y = context.memory(step.y());
        long offset = 0;
        for (int rows : split.sizes()) {
            Primitives.Primitive primitive = context.primitives()
                    .convolution(step.pass(), split.piece(rows, step.geometry().outputChannels()));
            byRows.put(rows, new Piece(primitive, offset));
            addPackers(context.primitives(), primitive, offset);
            offset += SharedScratch.aligned(primitive.bytes(FILTER));
        }
        scratch.reserve(SharedScratch.Use.SHARED, offset);
    }

    /** Packs a large filter of one group in blocks of output channels, one for each worker. */
    private void addPackers(Primitives primitives, Primitives.Primitive convolution, long offset) {
        Domain filter = split.geometry().filter();
        long plain = primitives.plainFilter(split.geometry());
        long packed = convolution.layout(FILTER);
        int blocks = split.geometry().groups() == 1 ? workerPool.size() : 1;
        while (blocks > 1 && filter.n() % (blocks * CHANNEL_BLOCK) != 0) {
            blocks--;
        }
        Domain block = new Domain(filter.n() / blocks, filter.h(), filter.w(), filter.c());
        boolean padded = convolution.bytes(FILTER) != filter.points() * Float.BYTES;
        if (blocks == 1 || padded || !primitives.canCut(packed, block)) {
            packers.add(new Piece(primitives.reorder(plain, packed), offset));
            return;
        }
        for (int first = 0; first < filter.n(); first += block.n()) {
            long from = primitives.outputChannels(plain, block, first);
            long to = primitives.outputChannels(packed, block, first);
            packers.add(new Piece(primitives.reorder(from, to), offset));
        }
    }

    @Override
    public void run() {
        long shared = scratch.address(SharedScratch.Use.SHARED, 0);
        workerPool.run(packers.size(), (worker, i) -> {
            Piece packer = packers.get(i);
            packer.primitive().run(worker, w.address(0), shared + packer.offset());
        });
        workerPool.run(split.parts(), (worker, part) -> {
            Piece piece = requireNonNull(byRows.get(split.rows(part)));
            piece.primitive()
                    .run(
                            worker,
                            x.address(split.inputStart(part)),
                            shared + piece.offset(),
                            y.address(split.outputStart(part)));
        });
    }
}
