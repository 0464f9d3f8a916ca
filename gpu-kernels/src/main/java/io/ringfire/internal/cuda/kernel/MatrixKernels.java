package io.ringfire.internal.cuda.kernel;

import io.ringfire.internal.plan.MatmulStep;
import io.ringfire.internal.plan.TakeStep;
import java.util.Locale;

/** The kernel launches of {@link MatmulStep} and {@link TakeStep}. */
final class MatrixKernels {
    /** The threads along each side of a product's block. */
    private static final int SIDE = 16;

    private static final int SCATTER_THREADS = 128;

    private MatrixKernels() {}

    static KernelLaunch matmul(MatmulStep step) {
        int each = Math.min(step.m(), step.n()) > 2 * SIDE ? 4 : 2;
        int tile = each * SIDE;
        KernelTemplate source = new KernelTemplate(
                        "matmul", Kernels.arithmeticFor(step.a().slice()))
                .constant("INNER", step.inner())
                .constant("M", step.m())
                .constant("N", step.n())
                .constant("K", step.k())
                .constant("TILE", tile)
                .constant("EACH", each);
        describe(source, "a", step.a());
        describe(source, "b", step.b());
        describe(source, "c", step.c());
        return source.launch(
                (long) step.outer()
                        * step.inner()
                        * BlockTiling.ceil(step.m(), tile)
                        * BlockTiling.ceil(step.n(), tile),
                SIDE * SIDE);
    }

    private static void describe(KernelTemplate source, String name, MatmulStep.Matrices matrices) {
        String prefix = name.toUpperCase(Locale.ROOT);
        source.operand(name, matrices.slice())
                .constant(prefix + "_OUTER", matrices.outer())
                .constant(prefix + "_INNER", matrices.inner())
                .constant(prefix + "_ROW", matrices.row())
                .constant(prefix + "_COLUMN", matrices.column());
    }

    static KernelLaunch take(TakeStep step) {
        return ofTable("take", step)
                .launch(
                        BlockTiling.ceil(step.taken().elements(), BlockTiling.BLOCK_THREADS),
                        BlockTiling.BLOCK_THREADS);
    }

    /** The table must hold zeros. */
    static KernelLaunch scatter(TakeStep step) {
        return ofTable("scatter", step).launch(step.count(), SCATTER_THREADS);
    }

    private static KernelTemplate ofTable(String template, TakeStep step) {
        return new KernelTemplate(template, Kernels.arithmeticFor(step.table()))
                .operand("ids", step.ids())
                .operand("table", step.table())
                .operand("taken", step.taken())
                .constant("COUNT", step.count())
                .constant("ROWS", step.rows())
                .constant("WIDTH", step.width());
    }
}
