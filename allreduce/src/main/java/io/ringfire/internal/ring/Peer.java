package io.ringfire.internal.ring;

import io.ringfire.internal.ring.RingException.Kind;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The state of the connections to one other rank. When a peer leaves, only the calls that still need it fail, so a fast
 * rank may close while a slow one finishes.
 */
final class Peer {
    private final Membership membership;
    private final int rank;
    private final Set<Connection> opened = ConcurrentHashMap.newKeySet();
    private final Map<Connection, String> ended = new ConcurrentHashMap<>();
    private volatile @Nullable RingException failure;

    private record Connection(TrafficClass trafficClass, Link.Direction direction) {}

    Peer(Membership membership, int rank) {
        this.membership = membership;
        this.rank = rank;
    }

    void opened(TrafficClass trafficClass, Link.Direction direction) {
        opened.add(new Connection(trafficClass, direction));
    }

    boolean hasOpened(TrafficClass trafficClass, Link.Direction direction) {
        return opened.contains(new Connection(trafficClass, direction));
    }

    void ended(TrafficClass trafficClass, Link.Direction direction, String reason) {
        ended.putIfAbsent(new Connection(trafficClass, direction), reason);
    }

    void failed(RingException reason) {
        failure = reason;
    }

    boolean isGone(TrafficClass trafficClass, Link.Direction direction) {
        return failure != null || (!ended.isEmpty() && ended.containsKey(new Connection(trafficClass, direction)));
    }

    /** Why a call cannot go on, once {@link #isGone}. */
    RingException whyGone(TrafficClass trafficClass, Link.Direction direction, String activity) {
        RingException reported = failure;
        if (reported != null) {
            return reported;
        }
        return new RingException(
                Kind.CONNECTION,
                membership.rank(),
                rank,
                "Rank " + membership.rank() + " needs rank " + rank + " ("
                        + membership.addresses().get(rank) + ") " + activity + ", but "
                        + ended.get(new Connection(trafficClass, direction)));
    }
}
