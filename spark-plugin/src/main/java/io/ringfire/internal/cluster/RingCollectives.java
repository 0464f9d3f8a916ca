package io.ringfire.internal.cluster;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.ring.ChannelName;
import io.ringfire.internal.ring.Ring;
import io.ringfire.internal.ring.RingChannel;
import io.ringfire.internal.ring.SumType;
import io.ringfire.internal.train.run.Collectives;
import java.nio.ByteBuffer;
import org.apache.arrow.flatbuf.Message;
import org.jspecify.annotations.Nullable;

/** Implements the trainer's {@link Collectives} on a ring. */
record RingCollectives(Ring ring) implements Collectives {
    @Override
    public int rank() {
        return ring.rank();
    }

    @Override
    public int size() {
        return ring.size();
    }

    @Override
    public void allReduce(ExchangeStep.Channel channel, ByteBuffer values, DataType type, String label, int stride) {
        ChannelName name = switch (channel) {
            case BUCKETS -> ChannelName.BUCKETS;
            case STATISTICS -> ChannelName.STATISTICS;
            case CONTROL -> ChannelName.CONTROL;
            case SEND, RECEIVE -> throw new IllegalArgumentException("'" + label + "' is a message, not a sum");
        };
        SumType element = switch (type) {
            case BF16 -> SumType.BFLOAT16;
            case F32 -> SumType.FLOAT32;
            case F64 -> SumType.FLOAT64;
            default -> throw new IllegalArgumentException("the ring cannot sum " + type + " for '" + label + "'");
        };
        ring.channel(name).allReduce(values, element, label, stride);
    }

    @Override
    public void exchange(@Nullable Message sent, @Nullable Message received) {
        RingChannel channel = ring.channel(ChannelName.PIPELINE);
        if (sent != null && received != null) {
            channel.sendAndReceive(
                    sent.bytes(), sent.peer(), sent.label(), received.bytes(), received.peer(), received.label());
        } else if (sent != null) {
            channel.send(sent.bytes(), sent.peer(), sent.label());
        } else if (received != null) {
            channel.receive(received.bytes(), received.peer(), received.label());
        }
    }

    @Override
    public void abort(String reason) {
        ring.abort(reason);
    }
}
