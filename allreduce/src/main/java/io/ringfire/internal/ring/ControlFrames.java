package io.ringfire.internal.ring;

import io.ringfire.internal.ring.RingException.Kind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;

/** Builds the frames that are not part of any call, such as credits, goodbyes and failures. */
final class ControlFrames {
    static final int MAX_PAYLOAD_BYTES = 4096;

    private static final Call NO_CALL = new Call(0, Operation.SEND, "", 0, RingException.NO_RANK);
    private static final int FAILURE_FIELDS_BYTES = 3 * Integer.BYTES;
    private static final List<Kind> KINDS = List.of(Kind.values());

    private ControlFrames() {}

    static ByteBuffer credit(Membership sender, ChannelName channel, long consumed) {
        return frame(Header.Type.CREDIT, sender, channel, payload(Long.BYTES).putLong(0, consumed));
    }

    static ByteBuffer goodbye(Membership sender) {
        return frame(Header.Type.GOODBYE, sender, ChannelName.CONTROL, payload(0));
    }

    @SuppressWarnings("EnumOrdinal") // The order of the kinds is the wire format.
    static ByteBuffer failure(Membership sender, RingException failure) {
        byte[] text = failure.getMessage().getBytes(StandardCharsets.UTF_8);
        ByteBuffer payload = payload(Math.min(FAILURE_FIELDS_BYTES + text.length, MAX_PAYLOAD_BYTES));
        payload.putInt(failure.kind().ordinal()).putInt(failure.peer()).putInt(failure.seenBy());
        payload.put(text, 0, payload.remaining());
        return frame(Header.Type.FAILURE, sender, ChannelName.CONTROL, payload.flip());
    }

    /**
     * A peer's failure as this rank will throw it; empty if malformed. It names the rank that the peer named, unless
     * that is this rank or none: then it names the rank that met the failure.
     */
    static Optional<RingException> readFailure(ByteBuffer payload, int rank) {
        if (payload.remaining() < FAILURE_FIELDS_BYTES) {
            return Optional.empty();
        }
        int kind = payload.getInt();
        int named = payload.getInt();
        int seenBy = payload.getInt();
        if (kind < 0 || kind >= KINDS.size()) {
            return Optional.empty();
        }
        int peer = named == rank || named == RingException.NO_RANK ? seenBy : named;
        String message = StandardCharsets.UTF_8.decode(payload).toString();
        return Optional.of(new RingException(KINDS.get(kind), rank, peer, seenBy, message, null));
    }

    private static ByteBuffer payload(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static ByteBuffer frame(Header.Type type, Membership sender, ChannelName channel, ByteBuffer payload) {
        ByteBuffer frame = ByteBuffer.allocate(Header.BYTES + payload.remaining());
        Header.of(type, sender, channel, NO_CALL, 0, payload).writeTo(frame);
        return frame.put(payload).flip();
    }
}
