package io.ringfire.internal.reference;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Slice;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntToDoubleFunction;

/** {@link GatherStep}. */
final class Gather {
    /** The two stored coordinates that a resized one lies between, and the weight of the second. */
    private record Between(int low, int high, double weight) {
        static Between of(int coordinate, int length, int boxStart, int boxLength, boolean nearest) {
            if (nearest) {
                int pixel = boxStart + (int) ((2L * coordinate + 1) * boxLength / (2L * length));
                return new Between(pixel, pixel, 0);
            }
            double centre = Math.max(0, (coordinate + 0.5) * boxLength / length - 0.5);
            int low = (int) centre;
            return new Between(boxStart + low, boxStart + Math.min(low + 1, boxLength - 1), centre - low);
        }

        double blend(IntToDoubleFunction values) {
            double first = values.applyAsDouble(low);
            return weight == 0 ? first : first + weight * (values.applyAsDouble(high) - first);
        }
    }

    private Gather() {}

    static void run(GatherStep step, SliceValues slices) {
        Domain domain = step.domain();
        GatherStep.Source stored = step.stored();
        DataType type = step.rows().type();
        ByteBuffer rows = slices.bytes(step.rows());
        int[] picks = Arrays.stream(slices.read(step.picks()))
                .mapToInt(value -> (int) value)
                .toArray();
        Slice scalingSlice = step.scaling();
        double[] scaling = scalingSlice == null ? new double[0] : slices.read(scalingSlice);
        double[] output = new double[Math.toIntExact(domain.points())];
        Evaluator.forEach(domain, (n, h, w, c) -> {
            int pick = n * GatherStep.PICK_FIELDS;
            int row = picks[pick + GatherStep.ROW];
            if (row < 0 || c >= step.channels()) {
                return;
            }
            int y = h;
            int x = w;
            if (step.augment()) {
                int size = picks[pick + GatherStep.CUT_SIZE];
                int down = h - picks[pick + GatherStep.CUT_TOP];
                int across = w - picks[pick + GatherStep.CUT_LEFT];
                if (scalingSlice != null && down >= 0 && down < size && across >= 0 && across < size) {
                    return;
                }
                int mirrored = picks[pick + GatherStep.FLIP] != 0 ? domain.w() - 1 - w : w;
                y = reflect(h + picks[pick + GatherStep.SHIFT_Y], domain.h());
                x = reflect(mirrored + picks[pick + GatherStep.SHIFT_X], domain.w());
            }
            Between down = step.source() == null
                    ? new Between(y, y, 0)
                    : Between.of(
                            y,
                            domain.h(),
                            picks[pick + GatherStep.BOX_TOP],
                            picks[pick + GatherStep.BOX_HEIGHT],
                            scalingSlice == null);
            Between across = step.source() == null
                    ? new Between(x, x, 0)
                    : Between.of(
                            x,
                            domain.w(),
                            picks[pick + GatherStep.BOX_LEFT],
                            picks[pick + GatherStep.BOX_WIDTH],
                            scalingSlice == null);
            int firstLine = (row * step.channels() + c) * stored.height();
            double value = down.blend(line -> across.blend(
                    column -> type.get(rows, ((firstLine + line) * stored.width() + column) * type.bytes())));
            output[Evaluator.index(domain, n, h, w, c)] =
                    scaling.length == 0 ? value : (value - scaling[c]) * scaling[step.channels() + c];
        });
        slices.write(step.output(), output);
    }

    private static int reflect(int coordinate, int length) {
        return coordinate < length ? Math.abs(coordinate) : 2 * (length - 1) - coordinate;
    }
}
