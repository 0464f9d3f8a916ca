package io.ringfire.internal.graph;

import java.util.List;

/**
 * One pipeline stage of a network. It exchanges tensors only with the stages next to it, and forwards those that later
 * stages need.
 */
public record Stage(Stages all, int index) {
    public Graph graph() {
        return all.graph();
    }

    public boolean isWhole() {
        return all.count() == 1;
    }

    public boolean isLast() {
        return index == all.count() - 1;
    }

    public boolean holds(Node node) {
        return all.holds(index, node);
    }

    /** Its own part of {@link Graph#parameters()}. */
    public List<Parameter> parameters() {
        return graph().nodes().stream()
                .filter(this::holds)
                .flatMap(node -> graph().parameters(node).stream())
                .distinct()
                .toList();
    }

    /** The inputs that it reads. */
    public List<String> inputs() {
        return graph().nodes().stream()
                .filter(node -> !Stages.computes(node) && holds(node))
                .map(Node::name)
                .toList();
    }

    /** The nodes whose values come from the stage before. */
    public List<String> received() {
        return all.crossing(index - 1);
    }

    /** The nodes whose values go to the next stage. */
    public List<String> sent() {
        return all.crossing(index);
    }
}
