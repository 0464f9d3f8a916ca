package io.ringfire.internal.planner.layout;

import io.ringfire.internal.graph.Graph;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Chooses how many micro-batches keep a pipeline busy. With m micro-batches and s stages, the idle share is (s - 1) /
 * (m + s - 1).
 */
public final class MicroBatches {
    private static final int FOR_EACH_STAGE = 4;

    /** The share of slots that may be padding. */
    private static final double PADDING = 0.125;

    /** Batch norm over fewer rows than this changes what a network learns. */
    private static final int FEWEST_ROWS_IN_A_GROUP = 8;

    private MicroBatches() {}

    /** The most that are of use and hold whole batch-norm groups; 1 for a network that is not cut. */
    public static int choose(Graph graph, int batchSize, int groupSize, int replicas, int stages) {
        return candidates(batchSize, replicas, stages)
                .filter(placement ->
                        NormGroups.cutBy(graph, placement, groupSize).isEmpty())
                .mapToInt(Placement::microBatches)
                .findFirst()
                .orElse(1);
    }

    /** A batch-norm group size with which there would be several, if there is one. */
    public static Optional<Placement> withSmallerGroups(int batchSize, int replicas, int stages) {
        List<Placement> all = candidates(batchSize, replicas, stages).toList();
        return all.stream()
                .filter(placement -> placement.microSlots() >= FEWEST_ROWS_IN_A_GROUP)
                .findFirst()
                .or(() -> all.stream()
                        .filter(placement -> placement.microSlots() > 1)
                        .reduce((more, fewer) -> fewer));
    }

    /** From the most down to two. */
    private static Stream<Placement> candidates(int batchSize, int replicas, int stages) {
        int rows = new Placement(0, replicas, batchSize).slots();
        return IntStream.iterate(
                        stages == 1 ? 1 : Math.min(rows, FOR_EACH_STAGE * stages),
                        count -> count > 1,
                        count -> count - 1)
                .mapToObj(count -> new Placement(0, replicas, batchSize, count))
                .filter(placement -> placement.slots() - rows < Math.min(placement.microSlots(), PADDING * rows));
    }
}
