package io.ringfire.internal.ring;

import io.ringfire.internal.ring.RingException.Kind;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One rank's end of a ring, made by {@link RingEndpoint#join}. All its methods are thread-safe. */
public final class Ring implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Ring.class);

    private final Link link;
    private final FrameRouter router;
    private final Map<ChannelName, RingChannel> channels = new EnumMap<>(ChannelName.class);
    private final ReadWriteLock use = new ReentrantReadWriteLock();
    private final List<SharedMemory> shared = new CopyOnWriteArrayList<>();
    private final AtomicBoolean closing = new AtomicBoolean();
    private volatile boolean joined;

    /** Takes over the link. The ring is of no use until {@link #join} returns. */
    Ring(Membership membership, Link link, Duration timeout, BooleanSupplier keepWaiting) {
        this.link = link;
        router = new FrameRouter(membership, link, timeout, keepWaiting);
        for (ChannelName name : ChannelName.values()) {
            channels.put(name, new RingChannel(router, name, use.readLock()));
        }
    }

    /** A ring of one rank, which opens no socket and starts no thread. */
    public static Ring alone() {
        Membership only = new Membership("", 0, 0, List.of("local"));
        return new Ring(only, new LoneLink(), Duration.ofSeconds(1), () -> false).join();
    }

    Ring join() {
        try {
            router.join();
            joined = true;
            return this;
        } catch (RuntimeException e) {
            RingException first = router.failUnexpectedly(e);
            close();
            throw first;
        }
    }

    /**
     * Has the ranks that name the same host use shared memory, where a probe shows that they can. All ranks call it once,
     * before any sum. It returns the reason if this rank could not share memory with another of its host.
     */
    public Optional<String> shareMemory(String host) {
        return shareMemory(host, SharedMemory.FOLDER);
    }

    public static boolean hostHasSharedMemory() {
        return Files.isDirectory(SharedMemory.FOLDER);
    }

    Optional<String> shareMemory(String host, Path folder) {
        use.readLock().lock();
        try {
            router.throwIfFailed();
            SharedMemory memory = new SharedMemory(router, folder);
            shared.add(memory);
            return memory.connect(channel(ChannelName.CONTROL), host);
        } finally {
            use.readLock().unlock();
        }
    }

    /** The groups of ranks that share memory. A rank that shares none is a group by itself. */
    public List<List<Integer>> hosts() {
        return router.hosts();
    }

    /** All that this rank's calls have sent so far, on any link. */
    public long sentBytes() {
        return channels.values().stream().mapToLong(RingChannel::sentBytes).sum();
    }

    public int rank() {
        return router.membership().rank();
    }

    public int size() {
        return router.membership().size();
    }

    public RingChannel channel(ChannelName name) {
        return Objects.requireNonNull(channels.get(name));
    }

    /** Fails the ring, unless it has failed already. Every waiting call throws at once, and the peers learn why. */
    public void abort(String reason) {
        router.fail(new RingException(
                Kind.ABORTED, rank(), RingException.NO_RANK, "Rank " + rank() + " was aborted: " + reason));
    }

    public RingSnapshot snapshot() {
        Map<ChannelName, RingSnapshot.ChannelState> states = new EnumMap<>(ChannelName.class);
        double waited = 0;
        for (ChannelName name : ChannelName.values()) {
            Waiter.Reading wait = router.waiter(name).read();
            states.put(name, new RingSnapshot.ChannelState(channel(name).recentCalls(), wait.peer(), wait.seconds()));
            waited += wait.totalSeconds();
        }
        return new RingSnapshot(
                rank(), Map.copyOf(states), waited, count(CreditWindow::sent), count(CreditWindow::landed));
    }

    private List<Long> count(ToLongFunction<CreditWindow> segments) {
        return IntStream.range(0, size())
                .mapToObj(peer -> channels.keySet().stream()
                        .mapToLong(name -> segments.applyAsLong(router.window(name, peer)))
                        .sum())
                .toList();
    }

    /**
     * Frees the sockets and threads. A healthy ring first waits, within its timeout, until its peers' network threads
     * hold all that it has sent; {@link #abort} beforehand, or meanwhile, skips that. Running calls are aborted.
     */
    @Override
    public void close() {
        if (!closing.compareAndSet(false, true)) {
            return;
        }
        try {
            if (!joined || channels.values().stream().anyMatch(RingChannel::isBusy)) {
                abort("its ring was closed while in use");
            } else if (!router.hasFailed()) {
                router.leave();
            }
        } catch (RingException e) {
            LOG.warn("Closing before every peer has confirmed its data: {}", e.getMessage());
        } finally {
            router.markClosed();
            boolean linkStopped = link.close();
            // Running calls have been aborted, so they soon let go.
            use.writeLock().lock();
            try {
                shared.forEach(SharedMemory::close);
                if (linkStopped) {
                    router.freeBuffers();
                }
            } finally {
                use.writeLock().unlock();
            }
        }
    }
}
