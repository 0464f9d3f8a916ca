package io.ringfire.internal.reference;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.backend.HostProgram;
import io.ringfire.internal.backend.Location;
import io.ringfire.internal.backend.Memory;
import io.ringfire.internal.backend.Program;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.AttentionStep;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.MaskStep;
import io.ringfire.internal.plan.MatmulStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.PoolGradientStep;
import io.ringfire.internal.plan.PoolStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.RowReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.TakeStep;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs plans of any precision: it stores what the plan says, and computes in fp64. */
public final class ReferenceBackend implements Backend {
    private final int channelAlignment;
    private final @Nullable String replaces;

    public ReferenceBackend() {
        this(1);
    }

    /** With padded channels, as another backend would ask for. */
    public ReferenceBackend(int channelAlignment) {
        this(channelAlignment, null);
    }

    /** {@code replaces} says which backend could not load, and why. In that one's place it offers fp32 only. */
    public ReferenceBackend(int channelAlignment, @Nullable String replaces) {
        this.channelAlignment = channelAlignment;
        this.replaces = replaces;
    }

    @Override
    public String kind() {
        return "reference";
    }

    @Override
    public String description() {
        return "the CPU, in plain Java loops" + (replaces == null ? "" : " (" + replaces + ")");
    }

    @Override
    public List<Precision> precisions() {
        return replaces == null ? List.of(Precision.FP32, Precision.FP64, Precision.BF16) : List.of(Precision.FP32);
    }

    @Override
    public int channelAlignment(Precision precision) {
        return channelAlignment;
    }

    @Override
    public long availableBytes() {
        return Math.min(Runtime.getRuntime().maxMemory() / 2, Integer.MAX_VALUE - 8);
    }

    @Override
    public Memory allocate(long bytes) {
        return new HeapMemory(DataType.U8.allocate(bytes));
    }

    @Override
    public Program compile(Plan plan, Function<Slice, Location> locations) {
        SliceValues slices = new SliceValues(locations);
        return new HostProgram(plan, step -> () -> run(step, slices), slices::bytes, 0, () -> {});
    }

    private static void run(Step step, SliceValues slices) {
        if (step instanceof MapStep map) {
            Pointwise.map(map, slices);
        } else if (step instanceof ReduceStep reduce) {
            Pointwise.reduce(reduce, slices);
        } else if (step instanceof ConvolutionStep convolution) {
            Convolution.run(convolution, slices);
        } else if (step instanceof PoolStep pool) {
            Pool.forward(pool, slices);
        } else if (step instanceof PoolGradientStep gradient) {
            Pool.backward(gradient, slices);
        } else if (step instanceof GatherStep gather) {
            Gather.run(gather, slices);
        } else if (step instanceof MaskStep mask) {
            Mask.run(mask, slices);
        } else if (step instanceof RowReduceStep rows) {
            Pointwise.reduceRows(rows, slices);
        } else if (step instanceof MatmulStep matmul) {
            Matmul.run(matmul, slices);
        } else if (step instanceof AttentionStep attention) {
            FusedAttention.run(attention, slices);
        } else {
            Take.run((TakeStep) step, slices);
        }
    }

    @Override
    public void synchronize() {}

    @Override
    public void close() {}

    record HeapMemory(ByteBuffer buffer) implements Memory {
        @Override
        public long bytes() {
            return buffer.capacity();
        }

        @Override
        public void write(long offset, ByteBuffer source) {
            buffer.put(Math.toIntExact(offset), source, source.position(), source.remaining());
        }

        @Override
        public Pending read(long offset, ByteBuffer target) {
            target.put(target.position(), buffer, Math.toIntExact(offset), target.remaining());
            return () -> {};
        }

        @Override
        public void close() {}
    }
}
