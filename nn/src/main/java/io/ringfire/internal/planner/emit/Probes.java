package io.ringfire.internal.planner.emit;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The points at which a diagnostic plan counts each row's non-finite values, in execution order. */
public final class Probes {
    /** Where in a step a probe stands. */
    public enum Place {
        INPUT,
        FORWARD,
        BACKWARD
    }

    /** A layer's output, or the gradient that it passes back, in the micro-batch that starts at that slot of the rank. */
    public record Spot(Place place, String layer, int firstSlot) {
        private static final int LAYER_BITS = 24;

        /** Rises in the order of an uncut network's step, on any stage. The loss counts as the last layer. */
        public long order(Graph graph) {
            List<String> layers = layers(graph);
            int index = layer.equals(LOSS) ? layers.size() - 1 : layers.indexOf(layer);
            return (long) firstSlot << LAYER_BITS | (place == Place.BACKWARD ? 2L * layers.size() - 1 - index : index);
        }

        public static Spot at(long order, Graph graph) {
            List<String> layers = layers(graph);
            int index = (int) (order % (1 << LAYER_BITS));
            int firstSlot = (int) (order >> LAYER_BITS);
            if (index >= layers.size()) {
                return new Spot(Place.BACKWARD, layers.get(2 * layers.size() - 1 - index), firstSlot);
            }
            return new Spot(
                    graph.inputs().contains(layers.get(index)) ? Place.INPUT : Place.FORWARD,
                    layers.get(index),
                    firstSlot);
        }

        private static List<String> layers(Graph graph) {
            return Stream.concat(graph.nodes().stream().map(Node::name), Stream.of(LOSS))
                    .toList();
        }
    }

    /** {@code counts} has a number for each slot of the micro-batch. */
    public record Probe(Spot spot, Slice counts) {}

    public static final String LOSS = "loss";

    private final List<Probe> probes = new ArrayList<>();

    public List<Probe> all() {
        return List.copyOf(probes);
    }

    public void add(Emitter emit, Place place, String layer, int firstSlot, Value value) {
        Value faults = Value.in(emit.store(value), value.layout());
        faults = faults.with(Expr.ONE.minus(faults.expr().apply(Fn.IS_FINITE)));
        Value byRow = Reducer.reduce(
                emit, faults, IntStream.range(1, value.layout().rank()).boxed().toList(), false);
        Layout rows = byRow.layout().unpadded();
        Slice counts = Slice.of("probe " + probes.size(), Buffer.Lifetime.LASTING, emit.arithmetic(), rows.points());
        emit.map(rows, rows.dense(counts), byRow.expr());
        probes.add(new Probe(new Spot(place, layer, firstSlot), counts));
    }
}
