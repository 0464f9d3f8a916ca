package io.ringfire.internal.train;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Makes all ranks use the same convolution engines. Ranks that timed the engines separately could choose differently.
 */
final class EngineTuning {
    private record Choices(Map<Long, String> engines) {}

    private EngineTuning() {}

    /**
     * Has the first replica time what {@code recorded} lacks. All ranks call it, and get the same choices.
     *
     * @param recorded by {@link Backend#tune}'s keys
     */
    static Map<Long, String> tune(RankContext rank, List<Plan> plans, int stages, Map<Long, String> recorded) {
        Map<Long, String> own = new TreeMap<>();
        if (rank.collectives().rank() < stages) {
            own.putAll(recorded);
            Runnable onProgress = () -> rank.control().advanced(RankControl.Phase.COMPILING);
            for (Plan plan : plans) {
                onProgress.run();
                own.putAll(rank.backend().tune(plan, own.keySet(), onProgress));
            }
        }
        Map<Long, String> all = new TreeMap<>();
        for (String theirs : gather(rank.collectives(), Json.write(new Choices(own)))) {
            Json.read(theirs, Choices.class, "a rank's engines").engines().forEach(all::putIfAbsent);
        }
        return all;
    }

    /** Each rank's text, by rank. */
    private static List<String> gather(Collectives collectives, String text) {
        byte[] own = text.getBytes(UTF_8);
        long[][] lengths = collectives.gather("length of the engines", own.length);
        int longest =
                Arrays.stream(lengths).mapToInt(length -> (int) length[0]).max().orElseThrow();
        long[] words = new long[longest / Long.BYTES + 1];
        ByteBuffer.wrap(Arrays.copyOf(own, words.length * Long.BYTES))
                .asLongBuffer()
                .get(words);
        long[][] all = collectives.gather("engines", words);
        return IntStream.range(0, all.length)
                .mapToObj(rank -> {
                    ByteBuffer bytes = ByteBuffer.allocate(words.length * Long.BYTES);
                    bytes.asLongBuffer().put(all[rank]);
                    return new String(bytes.array(), 0, (int) lengths[rank][0], UTF_8);
                })
                .toList();
    }
}
