package io.ringfire.internal.cuda.kernel;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.RowReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The kernel launch of a {@link RowReduceStep}. The order of its sums depends only on the step. */
final class RowReduction {
    private static final int WARP = 32;

    /** A row that would give each thread of a warp more loads than this gets a whole block. */
    private static final int MANY_LOADS = 64;

    private RowReduction() {}

    static KernelLaunch launch(RowReduceStep step, ToLongFunction<Slice> addresses) {
        Domain domain = step.domain();
        ExprCodegen codegen = ExprCodegen.of(step, BlockTiling.MAX_LANES, addresses);
        int columns = domain.c() / codegen.lanes();
        int across = columns > WARP * MANY_LOADS ? BlockTiling.BLOCK_THREADS : Math.min(WARP, columns);
        long positions = BlockTiling.positions(domain);
        BlockTiling tiling = new BlockTiling(
                codegen.lanes(), across, (int) Math.min(positions, BlockTiling.BLOCK_THREADS / across), 1);
        List<RowReduceStep.Result> results = step.results();
        KernelTemplate source = new KernelTemplate("row_reduce", step.arithmetic())
                .domain(domain)
                .constant("TOTALS", results.size())
                .fill(
                        "maxima",
                        results.stream()
                                .map(result -> String.valueOf(result.maximum()))
                                .collect(Collectors.joining(", ")));
        codegen.into(source, 1);
        source.fill(
                "write",
                IntStream.range(0, results.size())
                        .mapToObj(i -> {
                            View target = results.get(i).target();
                            return VectorAccess.of(target, domain, 1, addresses.applyAsLong(target.slice()))
                                    .store(source, "totals + " + i);
                        })
                        .collect(Collectors.joining("\n")));
        return tiling.launch(source, tiling.blocks(positions, 1));
    }
}
