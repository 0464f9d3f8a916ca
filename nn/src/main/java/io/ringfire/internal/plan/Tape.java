package io.ringfire.internal.plan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Expressions in topological order: each distinct node appears once, after its arguments. */
public final class Tape {
    private final List<Expr> nodes = new ArrayList<>();
    private final Map<Expr, Integer> positions = new HashMap<>();

    public Tape(List<Expr> roots) {
        roots.forEach(this::add);
    }

    private void add(Expr node) {
        if (positions.containsKey(node)) {
            return;
        }
        if (node instanceof Expr.Apply apply) {
            apply.arguments().forEach(this::add);
        }
        positions.put(node, nodes.size());
        nodes.add(node);
    }

    public List<Expr> nodes() {
        return Collections.unmodifiableList(nodes);
    }

    /** Where a root or an argument stands in {@link #nodes}. */
    public int position(Expr node) {
        return requireNonNull(positions.get(node));
    }

    public List<View> loads() {
        return nodes.stream()
                .filter(Expr.Load.class::isInstance)
                .map(node -> ((Expr.Load) node).view())
                .toList();
    }

    /** The distinct slices that the expressions read. */
    public static List<Slice> reads(List<Expr> roots) {
        return new Tape(roots).loads().stream().map(View::slice).distinct().toList();
    }
}
