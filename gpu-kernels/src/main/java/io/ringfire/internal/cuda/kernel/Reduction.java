package io.ringfire.internal.cuda.kernel;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Tape;
import io.ringfire.internal.plan.View;
import java.util.List;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The kernel launches of a {@link ReduceStep}. How the sum is split depends only on the step and not on the card, so
 * the order of additions is the same everywhere.
 */
final class Reduction {
    /** The most terms that one thread adds in the step's own arithmetic. */
    private static final int MAX_TERMS = 64;

    /** Threads take fewer terms until there are this many blocks: several for each multiprocessor of a large card. */
    private static final int PLENTY_OF_BLOCKS = 1024;

    /** Below this many terms a block's closing sum costs as much as its loads, which pays only for a small grid. */
    private static final int FEW_TERMS = 16;

    private static final int FEW_BLOCKS = 256;

    /** Narrow blocks leave few partial sums, and still read 256 bytes in a row. */
    private static final int MAX_ACROSS = 16;

    private static final int MAX_SECOND_STAGE_DOWN = 64;

    private final ReduceStep step;
    private final ToLongFunction<Slice> addresses;
    private final ExprCodegen codegen;
    private final BlockTiling tiling;
    private final long positions;
    private final int terms;
    private final long chunks;

    Reduction(ReduceStep step, ToLongFunction<Slice> addresses) {
        this.step = step;
        this.addresses = addresses;
        Domain domain = step.domain();
        positions = Math.min(step.groupSize(), domain.n()) * (long) domain.h() * domain.w();
        codegen = ExprCodegen.of(TightViews.of(step), BlockTiling.MAX_LANES, addresses);
        tiling = BlockTiling.of(positions, domain.c(), codegen.lanes(), MAX_ACROSS);
        terms = termsPerThread(tiling, positions, step.groups());
        chunks = BlockTiling.ceil(positions, (long) tiling.down() * terms);
    }

    /**
     * Whether the second stage can run that map, which follows the step. Each point of the map must load only its own
     * sums. It must also load them all, or the arena could give one of its targets the memory of a sum.
     */
    boolean canEndWith(MapStep map) {
        Domain table = new Domain(step.groups(), 1, 1, step.domain().c());
        List<Slice> sums = step.sums().stream().map(ReduceStep.Sum::target).toList();
        Set<View> loaded = new Tape(map.values())
                .loads().stream()
                        .filter(view -> sums.stream().anyMatch(view.slice()::overlaps))
                        .collect(toSet());
        return chunks > 1
                && map.domain().equals(table)
                && loaded.equals(
                        sums.stream().map(sum -> View.dense(sum, table)).collect(toSet()))
                && map.writes().stream().noneMatch(target -> sums.stream().anyMatch(target::overlaps));
    }

    /** With a map that it {@link #canEndWith}, or none. */
    List<KernelLaunch> launches(@Nullable MapStep map) {
        Domain domain = step.domain();
        long area = (long) domain.h() * domain.w();
        int depth = Math.min(terms, codegen.maxDepth());
        long batch = (long) tiling.down() * depth;
        boolean whole =
                LongStream.of(step.groupSize(), step.shift(), domain.n()).allMatch(rows -> rows * area % batch == 0);

        KernelTemplate source = new KernelTemplate("reduce", step.arithmetic())
                .domain(domain)
                .constant("SUMS", step.sums().size())
                .constant("GROUPS", step.groups())
                .constant("GROUP_SIZE", step.groupSize())
                .constant("SHIFT", step.shift())
                .constant("CHUNKS", chunks)
                .constant("ROUNDS", terms / depth)
                .constant("WHOLE", whole)
                .reaches((long) step.groups() * step.groupSize())
                .reaches(2 * BlockTiling.positions(domain));
        codegen.into(source, depth);
        long blocks = step.groups() * tiling.blocks(positions, terms);
        if (chunks == 1) {
            return List.of(tiling.launch(source.fill("write", writeTargets(source)), blocks));
        }
        Slice partials = KernelLaunch.scratch(DataType.F64, chunks * step.sums().size() * step.groups() * domain.c());
        source.operand("partials", partials)
                .fill("write", "partials.put(((chunk * SUMS + sum) * GROUPS + group) * C + channel, total);");
        return List.of(tiling.launch(source, blocks), secondStage(partials, map));
    }

    private static int termsPerThread(BlockTiling tiling, long positions, int groups) {
        long rows = BlockTiling.ceil(positions, tiling.down());
        if (rows <= FEW_TERMS) {
            // One launch is quicker than two.
            return Integer.highestOneBit(2 * (int) rows - 1);
        }
        int terms = MAX_TERMS;
        while (terms > 4
                && groups * tiling.blocks(positions, terms) < (terms > FEW_TERMS ? PLENTY_OF_BLOCKS : FEW_BLOCKS)) {
            terms /= 2;
        }
        return terms;
    }

    private KernelLaunch secondStage(Slice partials, @Nullable MapStep map) {
        long columns = (long) step.groups() * step.domain().c();
        int down = (int) Math.min(MAX_SECOND_STAGE_DOWN, Long.highestOneBit(chunks));
        int across = (int) Math.min(columns, BlockTiling.BLOCK_THREADS / down);
        KernelTemplate source = new KernelTemplate("reduce_chunks", map == null ? DataType.F64 : map.arithmetic())
                .operand("partials", partials)
                .constant("CHUNKS", chunks)
                .constant("SUMS", step.sums().size())
                .constant("GROUPS", step.groups())
                .constant("C", step.domain().c())
                .constant("ACROSS", across)
                .constant("DOWN", down)
                .fill("mapped", map != null);
        source.fill("write", writeTargets(source));
        if (map == null) {
            List.of("hoist", "fetch", "compute", "store").forEach(hole -> source.fill(hole, ""));
        } else {
            ExprCodegen.of(TightViews.of(map), 1, addresses).into(source, 1);
        }
        return source.launch(BlockTiling.ceil(columns, across), across * down);
    }

    private String writeTargets(KernelTemplate source) {
        return IntStream.range(0, step.sums().size())
                .mapToObj(i -> "if (sum == " + i + ") "
                        + source.operand(step.sums().get(i).target()) + ".put(group * C + channel, total);")
                .collect(joining("\n"));
    }
}
