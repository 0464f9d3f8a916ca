package io.ringfire.internal.plan;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Scaled dot-product attention, or its gradients, in one step that never stores the attention weights. Queries, keys, values
 * and the output are dense [rows, tokens, heads, width], in bf16, and start on a multiple of 16 bytes.
 *
 * @param mask dense [rows, keys], and 0 at the keys that no query sees
 * @param logTotals dense [rows, heads, queries] in fp32: the logarithm of the softmax's divisor, or 0 for a query that sees no key
 * @param gradients null in the forward pass, which writes {@code output} and {@code logTotals}; the backward pass reads those
 */
public record AttentionStep(
        String label,
        Geometry geometry,
        Inputs inputs,
        @Nullable Slice mask,
        @Nullable Dropout dropout,
        Slice output,
        Slice logTotals,
        @Nullable Gradients gradients)
        implements Step {
    /** The sizes. If it is causal, a query sees only the keys up to its own position. */
    public record Geometry(int rows, int heads, int queries, int keys, int width, boolean causal) {
        /** Whether a head may be that wide. */
        public static boolean allows(int width) {
            return width % 16 == 0 && width <= 128;
        }

        /** What the products of queries and keys are multiplied by. */
        public double scale() {
            return 1 / Math.sqrt(width);
        }
    }

    /** The three inputs, or their gradients. */
    public record Inputs(Slice queries, Slice keys, Slice values) {
        public List<Slice> all() {
            return List.of(queries, keys, values);
        }
    }

    /** It draws as a {@link MaskStep} does, at the place {@code (head * pitch + query) * pitch + key}. */
    public record Dropout(double dropped, int salt, int pitch, Slice picks) {}

    /** The backward pass reads the first, and writes the others. */
    public record Gradients(Slice output, Inputs inputs) {}

    public AttentionStep backward(String otherLabel, Gradients wanted) {
        return new AttentionStep(otherLabel, geometry, inputs, mask, dropout, output, logTotals, wanted);
    }

    @Override
    public List<Slice> reads() {
        return Stream.of(
                        inputs.all().stream(),
                        Stream.ofNullable(mask),
                        Stream.ofNullable(dropout).map(Dropout::picks),
                        Stream.ofNullable(gradients).flatMap(given -> Stream.of(output, logTotals, given.output())))
                .flatMap(slices -> slices)
                .toList();
    }

    @Override
    public List<Slice> writes() {
        return gradients == null
                ? List.of(output, logTotals)
                : gradients.inputs().all();
    }
}
