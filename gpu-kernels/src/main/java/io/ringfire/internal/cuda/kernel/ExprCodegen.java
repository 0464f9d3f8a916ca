package io.ringfire.internal.cuda.kernel;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.PointwiseStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Tape;
import io.ringfire.internal.plan.View;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Writes a step's expressions into the holes of a template. {@code hoist} loads what all positions share, once;
 * {@code fetch} loads the rest, for a thread's position {@code k}; {@code compute} sets {@code results[i][lane]} to
 * expression i; and {@code store} writes the last results to the step's targets.
 */
final class ExprCodegen {
    /** The most positions whose loads a thread has in flight, and the registers that they may take. */
    private static final int MAX_DEPTH = 4;

    private static final int MAX_BYTES_IN_FLIGHT = 160;

    private final List<Expr> roots;
    private final Tape tape;
    private final Map<View, VectorAccess> accesses = new HashMap<>();
    private final List<VectorAccess> targets;
    private final int lanes;

    /** Whether the step moves bf16, whose rounding hides the error of the fast GELU. */
    private final boolean bf16;

    static ExprCodegen of(PointwiseStep step, int maxLanes, ToLongFunction<Slice> addresses) {
        List<View> targets = step.stores().stream().map(MapStep.Store::target).toList();
        return new ExprCodegen(step.values(), step.domain(), targets, maxLanes, addresses);
    }

    /** The last of the roots go to the targets. */
    ExprCodegen(List<Expr> roots, Domain domain, List<View> written, int maxLanes, ToLongFunction<Slice> addresses) {
        this.roots = roots;
        tape = new Tape(roots);
        List<Slice> tensors = Stream.concat(
                        tape.loads().stream().filter(view -> view.channelStride() == 1), written.stream())
                .map(View::slice)
                .toList();
        bf16 = tensors.stream().anyMatch(slice -> slice.type() == DataType.BF16);
        // A single row of channels has too few points to give a thread several.
        lanes = BlockTiling.positions(domain) == 1 ? 1 : Math.min(maxLanes, BlockTiling.lanes(domain.c(), tensors));
        Function<View, VectorAccess> access =
                view -> VectorAccess.of(view, domain, lanes, addresses.applyAsLong(view.slice()));
        tape.loads().forEach(view -> accesses.put(view, access.apply(view)));
        targets = written.stream().map(access).toList();
    }

    int lanes() {
        return lanes;
    }

    /** A power of two: how many positions' loads fit a thread's registers. */
    int maxDepth() {
        int bytes = accesses.values().stream()
                .filter(access -> !access.isFixed())
                .mapToInt(VectorAccess::registerBytes)
                .sum();
        return Integer.highestOneBit(Math.max(1, Math.min(MAX_DEPTH, MAX_BYTES_IN_FLIGHT / Math.max(1, bytes))));
    }

    void into(KernelTemplate source, int depth) {
        List<String> hoist = new ArrayList<>();
        List<String> fetch = new ArrayList<>();
        List<String> compute = new ArrayList<>();
        for (Expr node : tape.nodes()) {
            String value;
            if (node instanceof Expr.Load load) {
                VectorAccess access = requireNonNull(accesses.get(load.view()));
                String loaded = "m" + tape.position(node);
                if (access.isFixed()) {
                    hoist.add("const auto " + loaded + " = " + access.load(source) + ";");
                    value = loaded + "[lane]";
                } else {
                    hoist.add(access.type() + " " + loaded + "[DEPTH];");
                    fetch.add(loaded + "[k] = " + access.load(source) + ";");
                    value = loaded + "[k][lane]";
                }
            } else if (node instanceof Expr.Apply apply) {
                value = apply.arguments().stream()
                        .map(this::name)
                        .collect(joining(", ", function(apply.fn()) + "(", ")"));
            } else if (node instanceof Expr.Index index) {
                value = coordinate(index.axis()) + (index.modulus() == 0 ? "" : " % " + index.modulus());
            } else {
                value = Double.toString(((Expr.Constant) node).value());
            }
            compute.add("const real " + name(node) + " = " + value + ";");
        }
        for (int i = 0; i < roots.size(); i++) {
            compute.add("results[" + i + "][lane] = " + name(roots.get(i)) + ";");
        }
        List<String> store = new ArrayList<>();
        for (VectorAccess target : targets) {
            store.add(target.store(source, "results[" + (roots.size() - targets.size() + store.size()) + "]"));
        }
        source.constant("DEPTH", depth)
                .constant("RESULTS", roots.size())
                .fill("hoist", String.join("\n", hoist))
                .fill("fetch", String.join("\n", fetch))
                .fill("compute", String.join("\n", compute))
                .fill("store", String.join("\n", store));
    }

    private String function(Fn fn) {
        boolean fast = bf16 && (fn == Fn.GELU || fn == Fn.GELU_SLOPE);
        return (fast ? "fast_" : "fn_") + fn.name().toLowerCase(Locale.ROOT);
    }

    private String name(Expr node) {
        return "v" + tape.position(node);
    }

    private static String coordinate(Axis axis) {
        return switch (axis) {
            case N -> "n";
            case H -> "h";
            case W -> "w";
            case C -> "(c + lane)";
        };
    }
}
