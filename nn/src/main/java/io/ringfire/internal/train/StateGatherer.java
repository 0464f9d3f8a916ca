package io.ringfire.internal.train;

import io.ringfire.internal.graph.Stages;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.UpdateRule;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.weights.DeviceState;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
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

    /** Copies a buffer that is laid out like the weights now, and leaves the slower unpacking to the supplier. */
    Supplier<Weights> copy(Function<StateLayout, Slice> buffer) {
        Slice own = buffer.apply(state.layout());
        ByteBuffer ownBytes = state.workspace().read(own);
        List<Supplier<Weights>> parts =
                new ArrayList<>(List.of(() -> DeviceState.unpack(state.layout(), own, ownBytes)));
        if (collectives.rank() > 0 && isNeeded()) {
            collectives.exchange(new Collectives.Message(0, own.buffer().name(), ownBytes), null);
        }
        for (StateLayout layout : later) {
            Slice theirs = buffer.apply(layout);
            ByteBuffer bytes = theirs.type().allocate(theirs.elements());
            collectives.exchange(
                    null,
                    new Collectives.Message(
                            layout.stage().index(), theirs.buffer().name(), bytes));
            parts.add(() -> DeviceState.unpack(layout, theirs, bytes));
        }
        return () -> {
            Map<String, TensorData> tensors = new LinkedHashMap<>();
            parts.forEach(part -> tensors.putAll(part.get().tensors()));
            return new Weights(tensors);
        };
    }

    /** Like {@link #copy}, for each of the optimizer's states, named as in "fc.weight.exp_avg". */
    Supplier<Weights> copyOptimizer(UpdateRule rule) {
        Map<String, Supplier<Weights>> copies = new LinkedHashMap<>();
        rule.states().forEach(name -> copies.put(name, copy(layout -> layout.optimizerState(name))));
        return () -> {
            Map<String, TensorData> tensors = new LinkedHashMap<>();
            copies.forEach((kept, copy) ->
                    copy.get().tensors().forEach((weight, tensor) -> tensors.put(weight + "." + kept, tensor)));
            return new Weights(tensors);
        };
    }
}
