package io.ringfire.internal.train.health;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.FaultyRankException;
import io.ringfire.internal.weights.DeviceState;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/** Checks that all ranks hold identical values. */
public final class ReplicaCheck {
    private static final int CHUNK_BYTES = 4 << 20;

    private ReplicaCheck() {}

    /** Each stage's replicas. */
    public static void requireEqual(DeviceState state, Collectives collectives, int epoch) {
        int stages = state.layout().stage().all().count();
        if (collectives.size() == stages) {
            return;
        }
        Workspace workspace = state.workspace();
        Slice weights = state.layout().weights();
        CRC32C hash = new CRC32C();
        int chunk = CHUNK_BYTES / weights.type().bytes();
        for (long first = 0; first < weights.elements(); first += chunk) {
            hash.update(workspace.read(weights.part(first, Math.min(chunk, weights.elements() - first))));
        }
        String what = "the weights after epoch " + epoch;
        long[][] hashes = collectives.gather("hash of " + what, hash.getValue());
        for (int stage = 0; stage < stages; stage++) {
            compare(
                    IntStream.iterate(stage, rank -> rank < hashes.length, rank -> rank + stages),
                    hashes,
                    what,
                    "A device or its memory is faulty; run 'ringfire doctor' there");
        }
    }

    /** All ranks. */
    public static void requireEqual(Collectives collectives, long hash, String what, String advice) {
        compare(IntStream.range(0, collectives.size()), collectives.gather("hash of " + what, hash), what, advice);
    }

    /** Blames the rank whose hash differs from that of most others, where there is such a majority. */
    private static void compare(IntStream ranks, long[][] hashes, String what, String advice) {
        List<List<Integer>> camps = ranks
                .boxed()
                .collect(Collectors.groupingBy(rank -> hashes[rank][0], LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .sorted(Comparator.comparingInt(camp -> -camp.size()))
                .toList();
        if (camps.size() > 1) {
            boolean majority = camps.get(0).size() > camps.get(1).size();
            String sides = camps.stream().map(camp -> "ranks " + camp).collect(Collectors.joining(" against "));
            throw new FaultyRankException(
                    majority ? camps.get(1).get(0) : -1,
                    "the workers disagree on " + what + ": " + sides + ". " + advice);
        }
    }
}
