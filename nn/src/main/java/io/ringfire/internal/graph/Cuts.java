package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Chooses where to split a network into pipeline stages, so that the slowest stage is as fast as possible. */
public final class Cuts {
    /** In multiply-adds: what it costs to compute one value outside a product, and to send one over a cut. */
    private static final double VALUE_COST = 32;

    private static final double CROSSING_COST = 128;

    /** A cut after a node, with all the work up to it and the cost of what crosses it. */
    private record Place(String after, double workBefore, double crossing) {}

    private Cuts() {}

    /** The cuts that were asked for; or else the network's own, if they make that many stages; or else balanced ones. */
    public static Stages of(Graph graph, int stages, List<String> asked) {
        requireCount(stages, asked);
        if (asked.size() == stages - 1) {
            return new Stages(graph, asked);
        }
        require(
                stages <= mostStages(graph),
                "this network makes at most %d stages that each have weights, not %d",
                mostStages(graph),
                stages);
        return new Stages(graph, graph.cuts().size() == stages - 1 ? graph.cuts() : balanced(places(graph), stages));
    }

    /** Throws unless there are no cuts, or as many as make those stages. */
    public static void requireCount(int stages, List<String> cuts) {
        require(stages >= 1, "the number of stages must be 1 or more, not %d", stages);
        require(
                cuts.isEmpty() || cuts.size() == stages - 1,
                "the cuts after %s make %d stages, but the number of stages is %d",
                cuts,
                cuts.size() + 1,
                stages);
    }

    /** The most stages for which cuts can be chosen. */
    public static int mostStages(Graph graph) {
        return places(graph).size() - 1;
    }

    /** The start, each place before a convolution, linear or recurrent layer that parts no shared layer, and the end. */
    private static List<Place> places(Graph graph) {
        List<Node> order =
                graph.upTo(graph.lossInputs()).stream().filter(Stages::computes).toList();
        Map<String, Integer> lastReader = new HashMap<>();
        Map<String, Integer> lastUse = new HashMap<>();
        for (int i = 0; i < order.size(); i++) {
            for (String input : order.get(i).inputs()) {
                lastReader.put(input, i);
            }
            lastUse.put(order.get(i).layer(), i);
        }
        List<Place> places = new ArrayList<>(List.of(new Place("", 0, 0)));
        double[] freedBy = new double[order.size()];
        double work = 0;
        double alive = 0;
        int sharedUntil = -1;
        for (int i = 0; i < order.size(); i++) {
            Node node = order.get(i);
            double products = products(graph, node);
            if (products > 0 && sharedUntil >= 0 && sharedUntil < i) {
                places.add(new Place(order.get(i - 1).name(), work, CROSSING_COST * alive));
            }
            if (!graph.parameters(node).isEmpty()) {
                sharedUntil = Math.max(sharedUntil, requireNonNull(lastUse.get(node.layer())));
            }
            int values = graph.shape(node.name()).elements();
            work += products + VALUE_COST * values;
            alive += values - freedBy[i];
            freedBy[lastReader.getOrDefault(node.name(), i)] += values;
        }
        places.add(new Place("", work, 0));
        return places;
    }

    /** A row's multiply-adds: each weight of a filter or matrix is used once at each position. */
    private static double products(Graph graph, Node node) {
        Shape output = graph.shape(node.name());
        Shape image = node.op() instanceof RecurrentOp || node.op() instanceof TransposedConvolutionOp
                ? graph.inputShapes(node).get(0)
                : output;
        double positions = node.op() instanceof LinearOp
                ? (output.rank() == 1 ? 1 : output.size(0))
                : (double) image.height() * image.width();
        return positions
                * graph.parameters(node).stream()
                        .filter(Parameter::isFilter)
                        .mapToDouble(parameter -> parameter.shape().elements())
                        .sum();
    }

    /** For p places: stages × p² steps. */
    private static List<String> balanced(List<Place> places, int stages) {
        double[][] busiest = new double[stages + 1][places.size()];
        int[][] start = new int[stages + 1][places.size()];
        Arrays.stream(busiest).forEach(row -> Arrays.fill(row, Double.POSITIVE_INFINITY));
        busiest[0][0] = 0;
        for (int stage = 1; stage <= stages; stage++) {
            for (int end = 1; end < places.size(); end++) {
                for (int begin = 0; begin < end; begin++) {
                    Place from = places.get(begin);
                    Place to = places.get(end);
                    double cost = Math.max(
                            busiest[stage - 1][begin],
                            to.workBefore() - from.workBefore() + from.crossing() + to.crossing());
                    if (cost < busiest[stage][end]) {
                        busiest[stage][end] = cost;
                        start[stage][end] = begin;
                    }
                }
            }
        }
        Deque<String> cuts = new ArrayDeque<>();
        int place = places.size() - 1;
        for (int stage = stages; stage > 1; stage--) {
            place = start[stage][place];
            cuts.addFirst(places.get(place).after());
        }
        return List.copyOf(cuts);
    }
}
