package io.ringfire.internal.ring;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** The first request on a ring connection. The ring ignores a connection until its handshake is accepted. */
record Handshake(long runHash, int attempt, int size, int from, int to, TrafficClass trafficClass) {
    private static final int MAGIC = 0x31485252; // "RRH1"
    private static final int BYTES = 33;

    static Handshake of(Membership sender, int to, TrafficClass trafficClass) {
        return new Handshake(sender.runHash(), sender.attempt(), sender.size(), sender.rank(), to, trafficClass);
    }

    ByteBuffer encode() {
        ByteBuffer out = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(MAGIC)
                .putLong(runHash)
                .putInt(attempt)
                .putInt(size)
                .putInt(from)
                .putInt(to);
        out.put((byte) (trafficClass == TrafficClass.URGENT ? 0 : 1));
        out.putInt(Header.checksum(out.slice(0, out.position())));
        return out.flip().order(ByteOrder.BIG_ENDIAN);
    }

    static Optional<Handshake> decode(ByteBuffer bytes) {
        ByteBuffer in = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
        int checked = BYTES - Integer.BYTES;
        if (in.remaining() != BYTES
                || in.getInt() != MAGIC
                || in.getInt(checked) != Header.checksum(in.slice(0, checked))) {
            return Optional.empty();
        }
        return Optional.of(new Handshake(
                in.getLong(),
                in.getInt(),
                in.getInt(),
                in.getInt(),
                in.getInt(),
                in.get() == 0 ? TrafficClass.URGENT : TrafficClass.BULK));
    }

    /** Why the receiver must refuse this handshake, if it must. */
    Optional<String> objection(Membership receiver) {
        if (runHash != receiver.runHash()) {
            return Optional.of("this port belongs to another run");
        }
        if (attempt != receiver.attempt()) {
            return Optional.of("this port belongs to attempt " + receiver.attempt() + ", not " + attempt);
        }
        if (size != receiver.size() || to != receiver.rank() || from < 0 || from >= size || from == to) {
            return Optional.of("this port belongs to rank " + receiver.rank() + " of " + receiver.size() + ", but rank "
                    + from + " dialled it as rank " + to + " of " + size);
        }
        return Optional.empty();
    }
}
