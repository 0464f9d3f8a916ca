package io.ringfire.internal.planner.layout;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.graph.BatchNormOp;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Node;
import java.util.Optional;

/**
 * The layout of the tables that hold batch-norm statistics, with one row for each group of slots. If no group spans
 * micro-batches, the tables hold only the current micro-batch's groups. Otherwise they hold all groups of the batch,
 * and are summed over the ranks.
 *
 * @param shift what to add to a local row before dividing it by {@code size}
 * @param ownedFrom with {@code ownedTo}, the groups that this rank owns: those that start in its slots
 */
public record NormGroups(int size, int count, int shift, int ownedFrom, int ownedTo, boolean spanRanks) {
    /** A {@code groupSize} of 0 means the whole batch. */
    public static NormGroups of(Placement placement, int groupSize) {
        int slots = placement.microSlots();
        int allSlots = placement.slots() * placement.ranks();
        int size = groupSize == 0 || groupSize >= placement.batchSize() ? allSlots : groupSize;
        if (slots == allSlots || slots % size == 0) {
            int count = ceil(slots, size);
            return new NormGroups(size, count, 0, 0, count, false);
        }
        int first = placement.firstSlot();
        return new NormGroups(size, ceil(allSlots, size), first, ceil(first, size), ceil(first + slots, size), true);
    }

    /** Throws if micro-batches would cut a group of a batch norm that trains. */
    public static void requireWhole(Graph graph, Placement placement, int groupSize) {
        Optional<Node> cut = cutBy(graph, placement, groupSize);
        require(
                cut.isEmpty(),
                "%d micro-batches of %d rows would cut the groups of %s over which the batch norm '%s' takes its statistics; set normGroupSize to %d, or to a divisor of that",
                placement.microBatches(),
                placement.microSlots(),
                groupSize == 0 ? "the whole batch" : groupSize + " rows",
                cut.map(Node::name).orElse(""),
                placement.microSlots());
    }

    /** The first batch norm that trains, if micro-batches would cut its groups. */
    static Optional<Node> cutBy(Graph graph, Placement placement, int groupSize) {
        if (placement.microBatches() == 1 || !of(placement, groupSize).spanRanks()) {
            return Optional.empty();
        }
        return graph.learning().stream()
                .filter(node -> node.op() instanceof BatchNormOp)
                .findFirst();
    }

    private static int ceil(int value, int divisor) {
        return (value + divisor - 1) / divisor;
    }
}
