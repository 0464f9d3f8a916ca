package io.ringfire.internal.train;

import io.ringfire.internal.graph.Stages;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.UpdateRule;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.weights.ByteSource;
import io.ringfire.internal.weights.DeviceState;
import io.ringfire.internal.weights.Spool;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Copies a network's state from the devices to the host. With pipeline stages, all ranks of the first replica must make
 * the same calls. Rank 0 then gets the tensors of the whole network, and each other rank those of its own stage.
 */
final class StateGatherer {
    private final DeviceState state;
    private final Collectives collectives;
    private final List<StateLayout> later;

    StateGatherer(DeviceState state, Collectives collectives) {
        this.state = state;
        this.collectives = collectives;
        Stages stages = state.layout().stage().all();
        later = IntStream.range(1, collectives.rank() == 0 ? stages.count() : 1)
                .mapToObj(stage -> state.layout().of(stages.get(stage)))
                .toList();
    }

    /** Whether this rank is one of those that have to make the calls. */
    boolean isNeeded() {
        return collectives.rank() < state.layout().stage().all().count();
    }

    /** Copies a buffer that is laid out like the weights. The tensors read from the spool. */
    Weights copy(Function<StateLayout, Slice> buffer, Spool spool) {
        Slice own = buffer.apply(state.layout());
        return withOtherStages(spool(state.layout(), own, spool, state.bytes(own)), buffer, spool);
    }

    /** The same, but this rank's own tensors stay on its device. */
    Weights view(Function<StateLayout, Slice> buffer, Spool spool) {
        return withOtherStages(state.view(buffer.apply(state.layout())), buffer, spool);
    }

    /** Like {@link #copy}, for each of the optimizer's states, named as in "fc.weight.exp_avg". */
    Weights copyOptimizer(UpdateRule rule, Spool spool) {
        Map<String, TensorData> tensors = new LinkedHashMap<>();
        for (String kept : rule.states()) {
            copy(layout -> layout.optimizerState(kept), spool)
                    .tensors()
                    .forEach((weight, tensor) -> tensors.put(weight + "." + kept, tensor));
        }
        return new Weights(tensors);
    }

    private Weights withOtherStages(Weights own, Function<StateLayout, Slice> buffer, Spool spool) {
        if (collectives.rank() > 0 && isNeeded()) {
            Slice sent = buffer.apply(state.layout());
            forEachPiece(sent, state.bytes(sent), piece -> collectives.exchange(message(0, sent, piece), null));
        }
        Map<String, TensorData> tensors = new LinkedHashMap<>(own.tensors());
        for (StateLayout layout : later) {
            Slice theirs = buffer.apply(layout);
            ByteSource peer = (offset, piece) ->
                    collectives.exchange(null, message(layout.stage().index(), theirs, piece));
            tensors.putAll(spool(layout, theirs, spool, peer).tensors());
        }
        return new Weights(tensors);
    }

    private static Collectives.Message message(int peer, Slice buffer, byte[] piece) {
        return new Collectives.Message(
                peer, buffer.buffer().name(), ByteBuffer.wrap(piece).order(ByteOrder.LITTLE_ENDIAN));
    }

    private static Weights spool(StateLayout layout, Slice buffer, Spool spool, ByteSource source) {
        long start = spool.size();
        forEachPiece(buffer, source, spool::append);
        return DeviceState.unpack(layout, buffer, spool.from(start));
    }

    private static void forEachPiece(Slice buffer, ByteSource source, Consumer<byte[]> user) {
        for (long at = 0; at < buffer.bytes(); at += ByteSource.PIECE_BYTES) {
            user.accept(source.read(at, (int) Math.min(ByteSource.PIECE_BYTES, buffer.bytes() - at))
                    .array());
        }
    }
}
