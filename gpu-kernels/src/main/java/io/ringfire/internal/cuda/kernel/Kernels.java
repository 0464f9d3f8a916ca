package io.ringfire.internal.cuda.kernel;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.plan.AttentionStep;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.MaskStep;
import io.ringfire.internal.plan.MatmulStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.PoolGradientStep;
import io.ringfire.internal.plan.PoolStep;
import io.ringfire.internal.plan.Pooling;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.RowReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.TakeStep;
import io.ringfire.internal.plan.View;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Chooses the template and the grid for each kind of step. */
public final class Kernels {
    /** A map's threads take several positions only if that still leaves this many blocks. */
    private static final int ENOUGH_BLOCKS = 512;

    /** A map with more operands is cut up, as a kernel has only so many arguments and registers. */
    private static final int MANY_OPERANDS = 32;

    private final ToLongFunction<Slice> addresses;

    /** Of the slices' addresses only the alignment matters. */
    public Kernels(ToLongFunction<Slice> addresses) {
        this.addresses = addresses;
    }

    /** What runs each step of a plan. A map on the sums of the reduction before it may run in that one's last kernel. */
    public IdentityHashMap<Step, List<KernelLaunch>> of(Plan plan) {
        IdentityHashMap<Step, List<KernelLaunch>> launches = new IdentityHashMap<>();
        for (Plan.Section section : plan.sections()) {
            List<Step> steps = section.steps();
            for (int i = 0; i < steps.size(); i++) {
                if (steps.get(i) instanceof ReduceStep reduce
                        && i + 1 < steps.size()
                        && steps.get(i + 1) instanceof MapStep map
                        && pieces(map).size() == 1) {
                    Reduction reduction = new Reduction(reduce, addresses);
                    if (reduction.canEndWith(map)) {
                        launches.put(reduce, reduction.launches(map));
                        launches.put(map, List.of());
                    }
                }
                launches.computeIfAbsent(steps.get(i), this::of);
            }
        }
        return launches;
    }

    /** What runs a step by itself, in order. Convolutions and all-reduces have no kernel of ours. */
    public List<KernelLaunch> of(Step step) {
        if (step instanceof MapStep map) {
            return pieces(TightViews.of(map)).stream().map(this::map).toList();
        } else if (step instanceof ReduceStep reduce) {
            return new Reduction(reduce, addresses).launches(null);
        } else if (step instanceof PoolStep pool) {
            return List.of(pool(pool));
        } else if (step instanceof PoolGradientStep gradient) {
            return List.of(poolGradient(gradient));
        } else if (step instanceof GatherStep gather) {
            return List.of(gather(gather));
        } else if (step instanceof MaskStep mask) {
            return List.of(mask(mask));
        } else if (step instanceof RowReduceStep rows) {
            return List.of(RowReduction.launch(rows, addresses));
        } else if (step instanceof MatmulStep matmul) {
            return List.of(MatrixKernels.matmul(matmul));
        } else if (step instanceof AttentionStep attention) {
            return AttentionKernels.launches(attention);
        } else if (step instanceof TakeStep take) {
            return take.scatter()
                    ? List.of(map(zeros(take.table(), take.width())), MatrixKernels.scatter(take))
                    : List.of(MatrixKernels.take(take));
        } else if (step instanceof ConvolutionStep || step instanceof ExchangeStep) {
            return List.of();
        }
        throw new IllegalArgumentException(
                "no CUDA kernel for " + step.getClass().getSimpleName());
    }

    /** Cuts only where no later store reads what an earlier one writes. */
    private static List<MapStep> pieces(MapStep step) {
        List<MapStep> pieces = new ArrayList<>();
        int count = step.stores().size();
        int start = 0;
        for (int end = 1; end < count; end++) {
            MapStep piece = piece(step, start, end);
            if (Stream.concat(piece.reads().stream(), piece.writes().stream())
                                    .distinct()
                                    .count()
                            >= MANY_OPERANDS
                    && piece(step, end, count).reads().stream()
                            .noneMatch(read -> piece.writes().stream().anyMatch(read::overlaps))) {
                pieces.add(piece);
                start = end;
            }
        }
        pieces.add(piece(step, start, count));
        return pieces;
    }

    private static MapStep piece(MapStep step, int start, int end) {
        return new MapStep(
                step.label(), step.domain(), step.arithmetic(), step.stores().subList(start, end));
    }

    private KernelLaunch map(MapStep step) {
        Domain domain = step.domain();
        ExprCodegen codegen = ExprCodegen.of(step, BlockTiling.MAX_LANES, addresses);
        BlockTiling tiling = BlockTiling.of(domain, codegen.lanes());
        long positions = BlockTiling.positions(domain);
        int depth = codegen.maxDepth();
        while (depth > 1 && tiling.blocks(positions, depth) < ENOUGH_BLOCKS) {
            depth /= 2;
        }
        KernelTemplate source = new KernelTemplate("map", step.arithmetic()).domain(domain);
        codegen.into(source, depth);
        return tiling.launch(source, tiling.blocks(positions, depth));
    }

    private KernelLaunch pool(PoolStep step) {
        Pooling pooling = step.pooling();
        Domain output = pooling.output();
        ExprCodegen codegen = new ExprCodegen(
                List.of(TightViews.of(step.value(), pooling.input())),
                pooling.input(),
                List.of(),
                BlockTiling.lanes(output.c(), List.of(step.output())),
                addresses);
        BlockTiling tiling = BlockTiling.of(output, codegen.lanes());
        int depth = codegen.maxDepth();
        while (pooling.windowArea() % depth != 0) {
            depth--;
        }
        KernelTemplate source = windows(new KernelTemplate("pool", step.arithmetic()), pooling)
                .constant("MAXIMUM", pooling.kind() == PoolOp.Kind.MAX);
        codegen.into(source, depth);
        String store = dense(step.output(), output, tiling).store(source, "pooled");
        Slice winners = step.winners();
        source.fill(
                "store",
                winners == null
                        ? store
                        : store + "\n" + dense(winners, output, tiling).store(source, "winner"));
        return tiling.launch(source, tiling.blocks(BlockTiling.positions(output), 1));
    }

    private KernelLaunch poolGradient(PoolGradientStep step) {
        Pooling pooling = step.pooling();
        Domain input = pooling.input();
        BlockTiling tiling = BlockTiling.of(input, BlockTiling.lanes(input.c(), step.writes()));
        KernelTemplate source =
                windows(new KernelTemplate("pool_gradient", arithmeticFor(step.inputGradient())), pooling);
        Slice winners = step.winners();
        source.fill(
                        "gradient",
                        dense(step.outputGradient(), pooling.output(), tiling).load(source))
                .fill("maximum", winners != null)
                .fill(
                        "winner",
                        winners == null
                                ? ""
                                : dense(winners, pooling.output(), tiling).load(source))
                .fill("store", dense(step.inputGradient(), input, tiling).store(source, "sums"));
        return tiling.launch(source, tiling.blocks(BlockTiling.positions(input), 1));
    }

    private static KernelTemplate windows(KernelTemplate source, Pooling pooling) {
        return source.domain(pooling.input())
                .constant("OUT_H", pooling.output().h())
                .constant("OUT_W", pooling.output().w())
                .constant("SIZE_H", pooling.height().size())
                .constant("SIZE_W", pooling.width().size())
                .constant("STRIDE_H", pooling.height().stride())
                .constant("STRIDE_W", pooling.width().stride())
                .constant("PAD_H", pooling.height().padding())
                .constant("PAD_W", pooling.width().padding());
    }

    private KernelLaunch gather(GatherStep step) {
        Domain domain = step.domain();
        Slice scaling = step.scaling();
        BlockTiling tiling = BlockTiling.of(domain, BlockTiling.lanes(domain.c(), step.writes()));
        KernelTemplate source = new KernelTemplate("gather", arithmeticFor(scaling == null ? step.rows() : scaling))
                .domain(domain)
                .operand("rows", step.rows())
                .operand("picks", step.picks())
                .constant("CHANNELS", step.channels())
                .constant("AUGMENT", step.augment())
                .constant("PICK_FIELDS", GatherStep.PICK_FIELDS)
                .constant("ROW", GatherStep.ROW)
                .constant("SHIFT_Y", GatherStep.SHIFT_Y)
                .constant("SHIFT_X", GatherStep.SHIFT_X)
                .constant("FLIP", GatherStep.FLIP)
                .constant("CUT_TOP", GatherStep.CUT_TOP)
                .constant("CUT_LEFT", GatherStep.CUT_LEFT)
                .constant("CUT_SIZE", GatherStep.CUT_SIZE)
                .constant("RESIZE", step.source() != null)
                .constant("STORED_H", step.stored().height())
                .constant("STORED_W", step.stored().width())
                .constant("BOX_TOP", GatherStep.BOX_TOP)
                .constant("BOX_LEFT", GatherStep.BOX_LEFT)
                .constant("BOX_HEIGHT", GatherStep.BOX_HEIGHT)
                .constant("BOX_WIDTH", GatherStep.BOX_WIDTH)
                .fill("scaled", scaling != null);
        if (scaling != null) {
            source.operand("scaling", scaling);
        }
        source.fill("store", dense(step.output(), domain, tiling).store(source, "values"));
        return tiling.launch(source, tiling.blocks(BlockTiling.positions(domain), 1));
    }

    private KernelLaunch mask(MaskStep step) {
        Domain domain = step.domain();
        BlockTiling tiling = BlockTiling.of(domain, BlockTiling.lanes(domain.c(), step.writes()));
        KernelTemplate source = new KernelTemplate("mask", DataType.I32)
                .domain(domain)
                .operand("picks", step.picks())
                .number("salt", step.salt())
                .constant("CHANNELS", step.channels())
                .constant("THRESHOLD", step.threshold())
                .constant("MOVE_H", Integer.toUnsignedLong(step.numbering().h()))
                .constant("MOVE_W", Integer.toUnsignedLong(step.numbering().w()))
                .constant("MOVE_C", Integer.toUnsignedLong(step.numbering().c()))
                .constant("PICK_FIELDS", GatherStep.PICK_FIELDS)
                .constant("KEY", GatherStep.KEY);
        source.fill("store", dense(step.mask(), domain, tiling).store(source, "kept"));
        return tiling.launch(source, tiling.blocks(BlockTiling.positions(domain), 1));
    }

    private static MapStep zeros(Slice slice, int width) {
        Domain domain = new Domain(Math.toIntExact(slice.elements() / width), 1, 1, width);
        return new MapStep(
                "zeros", domain, DataType.F32, List.of(new MapStep.Store(View.dense(slice, domain), Expr.ZERO)));
    }

    /** A type that C++ computes in, and that holds each of the slice's values exactly. */
    static DataType arithmeticFor(Slice slice) {
        return slice.type().bytes() < Float.BYTES ? DataType.F32 : slice.type();
    }

    /** A dense tensor, which the code addresses by {@code p} and {@code c} alone. */
    private VectorAccess dense(Slice slice, Domain domain, BlockTiling tiling) {
        return VectorAccess.of(View.dense(slice, domain), domain, tiling.lanes(), addresses.applyAsLong(slice));
    }
}
