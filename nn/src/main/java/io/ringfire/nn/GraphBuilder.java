package io.ringfire.nn;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.InputOp;
import io.ringfire.internal.graph.Node;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Puts the tensors behind some outputs in running order, and gives each a name of its own. */
final class GraphBuilder {
    private final Map<String, Tensor> outputs;
    private final List<String> shared;
    private final Set<Tensor> order = new LinkedHashSet<>();
    private final Map<Tensor, String> names = new HashMap<>();

    /** Names at or under those in {@code shared} may be used more than once. */
    GraphBuilder(Map<String, Tensor> outputs, List<String> shared) {
        this.outputs = outputs;
        this.shared = shared;
    }

    Graph build() {
        // Depth first, with a stack of our own, since unrolled networks are deeper than the JVM's.
        Deque<Tensor> stack = new ArrayDeque<>(outputs.values());
        while (!stack.isEmpty()) {
            stack.element().inputs.stream()
                    .filter(input -> !order.contains(input))
                    .findFirst()
                    .ifPresentOrElse(stack::push, () -> order.add(stack.pop()));
        }
        Map<String, Integer> uses = new HashMap<>();
        order.stream()
                .filter(tensor -> tensor.named)
                .forEach(tensor -> names.put(tensor, nameOfUse(tensor, uses.merge(tensor.name, 1, Integer::sum))));
        nameTheRest();
        Map<String, String> named = new LinkedHashMap<>();
        outputs.forEach((name, tensor) -> named.put(name, nameOf(tensor)));
        return new Graph(
                order.stream()
                        .map(tensor -> new Node(
                                nameOf(tensor),
                                tensor.op,
                                tensor.inputs.stream().map(this::nameOf).toList(),
                                tensor.named ? tensor.name : nameOf(tensor),
                                false))
                        .toList(),
                named);
    }

    private String nameOf(Tensor tensor) {
        return requireNonNull(names.get(tensor));
    }

    private String nameOfUse(Tensor tensor, int use) {
        if (use == 1) {
            return tensor.name;
        }
        require(
                !(tensor.op instanceof InputOp)
                        && shared.stream().anyMatch(prefix -> Node.isUnder(tensor.name, prefix)),
                "two layers are named '%s'; rename one, or call share(\"%s\") to give both the same weights",
                tensor.name,
                tensor.name);
        return tensor.name + "#" + use;
    }

    /** An operation that ends a block takes the block's name. Any other is named under its first reader, as in "block.multiply_2". */
    private void nameTheRest() {
        List<Tensor> all = List.copyOf(order);
        Map<Tensor, String> blocks = new HashMap<>();
        for (int i = all.size() - 1; i >= 0; i--) {
            Tensor tensor = all.get(i);
            String block = tensor.name.isEmpty() ? blocks.getOrDefault(tensor, "") : tensor.name;
            blocks.put(tensor, block);
            tensor.inputs.forEach(input -> blocks.put(input, block));
        }
        Set<String> taken = new HashSet<>(names.values());
        for (Tensor tensor : all.stream().filter(each -> !each.named).toList()) {
            String plain = Layers.under(requireNonNull(blocks.get(tensor)), GraphJson.describe(tensor.op));
            String name = tensor.name.isEmpty() || taken.contains(tensor.name) ? plain : tensor.name;
            for (int number = 2; !taken.add(name); number++) {
                name = plain + "_" + number;
            }
            names.put(tensor, name);
        }
    }
}
