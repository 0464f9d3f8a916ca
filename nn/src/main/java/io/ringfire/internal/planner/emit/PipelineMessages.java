package io.ringfire.internal.planner.emit;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Plans the messages between pipeline stages. All tensors that cross a cut at one time go in one message. Each send is
 * delayed until the next receive and runs concurrently with it, so that two stages cannot block each other by both
 * sending.
 */
public final class PipelineMessages {
    public static final int NEXT = 1;
    public static final int PREVIOUS = -1;

    private final Emitter emit;
    private final Precision precision;
    private @Nullable ExchangeStep outgoing;

    PipelineMessages(Emitter emit, Precision precision) {
        this.emit = emit;
        this.precision = precision;
    }

    /** Packs the values, if there are any. {@link #receive} or {@link #flush} must come before any other step. */
    public void send(int neighbour, String label, List<Value> values) {
        if (values.isEmpty()) {
            return;
        }
        emit.label(label);
        List<Domain> domains = values.stream().map(Value::domain).toList();
        Slice message = message(domains);
        List<Slice> parts = parts(message, domains);
        for (int i = 0; i < values.size(); i++) {
            emit.map(
                    domains.get(i),
                    View.dense(parts.get(i), domains.get(i)),
                    values.get(i).expr());
        }
        outgoing = new ExchangeStep(label, ExchangeStep.Channel.SEND, message, neighbour);
    }

    /** The values of those shapes. With none, it only lets the waiting message go. */
    public List<Value> receive(int neighbour, String label, List<Domain> domains) {
        if (domains.isEmpty()) {
            flush();
            return List.of();
        }
        emit.label(label);
        Slice message = message(domains);
        // Before the outgoing step, so that the two buffers' lives meet and the arena keeps them apart.
        emit.add(new ExchangeStep(label, ExchangeStep.Channel.RECEIVE, message, neighbour));
        flush();
        emit.cut(false);
        List<Slice> parts = parts(message, domains);
        return IntStream.range(0, parts.size())
                .mapToObj(i -> Value.in(parts.get(i), domains.get(i)))
                .toList();
    }

    public void flush() {
        if (outgoing != null) {
            emit.add(outgoing);
            emit.cut(false);
            outgoing = null;
        }
    }

    private Slice message(List<Domain> domains) {
        return emit.temporary(
                precision.activations(),
                domains.stream().mapToLong(Domain::points).sum());
    }

    private static List<Slice> parts(Slice message, List<Domain> domains) {
        List<Slice> parts = new ArrayList<>();
        long first = 0;
        for (Domain domain : domains) {
            parts.add(message.part(first, domain.points()));
            first += domain.points();
        }
        return parts;
    }
}
