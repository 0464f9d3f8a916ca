package io.ringfire.internal.planner.emit;

import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.plan.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Plans the messages between pipeline stages. All tensors that cross a cut at one time go in one message. Each send is
 * delayed until the next receive and runs concurrently with it, so that two stages cannot block each other by both sending.
 */
public final class PipelineMessages {
    public static final int NEXT = 1;
    public static final int PREVIOUS = -1;

    private final Emitter emit;
    private @Nullable ExchangeStep outgoing;

    PipelineMessages(Emitter emit) {
        this.emit = emit;
    }

    /** Packs the values, if there are any. {@link #receive} or {@link #flush} must come before any other step. */
    public void send(int neighbour, String label, List<Value> values) {
        if (values.isEmpty()) {
            return;
        }
        emit.label(label);
        Slice message = message(values);
        List<Slice> parts = parts(message, values);
        for (int i = 0; i < values.size(); i++) {
            Layout layout = values.get(i).layout();
            emit.map(layout, layout.dense(parts.get(i)), values.get(i).expr());
        }
        outgoing = new ExchangeStep(label, ExchangeStep.Channel.SEND, message, neighbour);
    }

    /** Values with the layouts and types of those. With none, it only lets the waiting message go. */
    public List<Value> receive(int neighbour, String label, List<Value> forms) {
        if (forms.isEmpty()) {
            flush();
            return List.of();
        }
        emit.label(label);
        Slice message = message(forms);
        // Before the outgoing step, so that the two buffers' lives meet and the arena keeps them apart.
        emit.add(new ExchangeStep(label, ExchangeStep.Channel.RECEIVE, message, neighbour));
        flush();
        emit.cut(false);
        List<Slice> parts = parts(message, forms);
        return IntStream.range(0, parts.size())
                .mapToObj(i -> Value.in(parts.get(i), forms.get(i).layout())
                        .withWide(forms.get(i).isWide()))
                .toList();
    }

    public void flush() {
        if (outgoing != null) {
            emit.add(outgoing);
            emit.cut(false);
            outgoing = null;
        }
    }

    private Slice message(List<Value> values) {
        return emit.temporary(
                values.stream().anyMatch(Value::isWide) ? emit.arithmetic() : emit.activations(),
                values.stream().mapToLong(value -> value.layout().points()).sum());
    }

    private static List<Slice> parts(Slice message, List<Value> values) {
        List<Slice> parts = new ArrayList<>();
        long first = 0;
        for (Value value : values) {
            parts.add(message.part(first, value.layout().points()));
            first += value.layout().points();
        }
        return parts;
    }
}
