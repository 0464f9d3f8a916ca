package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.BadInputException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** A network split into pipeline stages. Each is a run of consecutive layers, and has its own rank. */
public final class Stages {
    private final Graph graph;
    private final List<String> cuts;
    private final List<Node> needed;
    private final Map<String, Integer> stageOf = new HashMap<>();

    public static Stages whole(Graph graph) {
        return new Stages(graph, List.of());
    }

    /** Cuts after those layers or blocks, and throws if that cannot work. */
    public Stages(Graph graph, List<String> cutAfter) {
        this.graph = graph;
        cuts = List.copyOf(cutAfter);
        needed = graph.upTo(graph.lossInputs());
        List<String> ends = cuts.stream().map(graph::resolve).toList();
        int stage = 0;
        for (Node node : graph.nodes()) {
            stageOf.put(node.name(), stage);
            for (int cut = 0; cut < ends.size(); cut++) {
                if (ends.get(cut).equals(node.name())) {
                    require(
                            cut == stage,
                            "the cuts must follow the order of the layers, but '%s' runs before '%s'",
                            cuts.get(cut),
                            cuts.get(stage));
                    stage++;
                }
            }
        }
        if (!cuts.isEmpty()) {
            requireWork();
            requireSharingWithinStages();
        }
    }

    private void requireWork() {
        Set<Integer> busy =
                needed.stream().filter(Stages::computes).map(this::of).collect(Collectors.toSet());
        for (int stage = 0; stage < count(); stage++) {
            require(
                    busy.contains(stage),
                    "the cut after '%s' leaves stage %d with no layer that leads to the output; cut %s",
                    cuts.get(Math.min(stage, cuts.size() - 1)),
                    stage,
                    stage == cuts.size() ? "earlier" : "later");
        }
    }

    private void requireSharingWithinStages() {
        Map<String, Node> firstUse = new HashMap<>();
        for (Node node : graph.nodes()) {
            Node first = firstUse.computeIfAbsent(node.layer(), layer -> node);
            if (of(first) != of(node) && !graph.parameters(node).isEmpty()) {
                throw new BadInputException("the cut after '" + cuts.get(of(first))
                        + "' parts the uses of the shared layer '"
                        + node.layer() + "', whose weights can lie on one stage only; cut before '" + first.name()
                        + "' or after '" + node.name() + "'");
            }
        }
    }

    public Graph graph() {
        return graph;
    }

    public List<String> cuts() {
        return cuts;
    }

    public int count() {
        return cuts.size() + 1;
    }

    /** Counted from 0. */
    public Stage get(int index) {
        return new Stage(this, Objects.checkIndex(index, count()));
    }

    /** The stages of one replica are neighbours, since they exchange the most. */
    public Stage ofRank(int rank) {
        return get(rank % count());
    }

    /** Throws unless the workers make whole replicas. */
    public static int replicas(int workers, int stages) {
        require(
                workers % stages == 0,
                "%d stages need a multiple of %d workers, one for each stage of each replica, not %d",
                stages,
                stages,
                workers);
        return workers / stages;
    }

    /** An input counts as part of every stage that reads it, so no row crosses a cut. */
    boolean holds(int stage, Node node) {
        if (computes(node) || cuts.isEmpty()) {
            return of(node) == stage;
        }
        return (stage == cuts.size() && graph.lossInputs().contains(node.name()))
                || needed.stream()
                        .anyMatch(
                                reader -> of(reader) == stage && reader.inputs().contains(node.name()));
    }

    /** The nodes of that stage or earlier ones that a later one reads, in running order. */
    List<String> crossing(int stage) {
        Set<String> read = needed.stream()
                .filter(node -> of(node) > stage)
                .flatMap(node -> node.inputs().stream())
                .collect(Collectors.toSet());
        return needed.stream()
                .filter(node -> computes(node)
                        && of(node) <= stage
                        && (read.contains(node.name())
                                || (stage < cuts.size() && graph.lossInputs().contains(node.name()))))
                .map(Node::name)
                .toList();
    }

    private int of(Node node) {
        return requireNonNull(stageOf.get(node.name()));
    }

    static boolean computes(Node node) {
        return !(node.op() instanceof InputOp);
    }
}
