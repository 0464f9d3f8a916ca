package io.ringfire.internal.ring;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * One ordered stream of calls. All ranks must make the same collectives on it, in the same order, with the same labels.
 * One thread may use it at a time; other channels may be in use meanwhile.
 *
 * <p>Calls work on the bytes from a buffer's position to its limit, and change neither. Once a call has returned or
 * thrown, the ring no longer touches its buffers. All throw {@link RingException}, and then the result is undefined.
 */
public final class RingChannel {
    private static final int HISTORY = 8;
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final FrameRouter router;
    private final ChannelName name;
    private final SegmentStreamer streamer;
    private final Adder adder = new Adder();
    private final int rank;
    private final int size;
    private final RankGroup everyone;
    private final int next;
    private final int previous;
    private final AtomicBoolean busy = new AtomicBoolean();
    private final Deque<Call> history = new ArrayDeque<>();
    private final long[] messagesSent;
    private final long[] messagesReceived;
    private long collectives;

    RingChannel(FrameRouter router, ChannelName name) {
        this.router = router;
        this.name = name;
        streamer = new SegmentStreamer(router, name);
        rank = router.membership().rank();
        size = router.membership().size();
        everyone = new RankGroup(rank, size, 1);
        next = everyone.ahead(1);
        previous = everyone.ahead(-1);
        messagesSent = new long[size];
        messagesReceived = new long[size];
    }

    /**
     * Sums in place, and leaves the same bits on every rank. For p ranks and n bytes: 2(p-1) steps, and under 2n bytes
     * sent by each rank; up to 32 KiB, one step and (p-1)n bytes.
     */
    public void allReduce(ByteBuffer values, SumType type, String label) {
        allReduce(values, type, label, 1);
    }

    /**
     * Sums over the ranks that are a multiple of {@code stride} apart. Each such group goes at its own pace, so all must
     * have made equally many calls before they next make one together.
     */
    public void allReduce(ByteBuffer values, SumType type, String label, int stride) {
        RankGroup group = new RankGroup(rank, size, stride);
        requireWritable(values, label);
        if (values.remaining() % type.bytes() != 0) {
            throw new IllegalArgumentException("allReduce '" + label + "' got " + values.remaining()
                    + " bytes, which is no whole number of " + type + " values; check the buffer's position and limit");
        }
        Operation operation = switch (type) {
            case FLOAT32 -> Operation.ALL_REDUCE_FLOAT32;
            case FLOAT64 -> Operation.ALL_REDUCE_FLOAT64;
            case BFLOAT16 -> Operation.ALL_REDUCE_BFLOAT16;
        };
        collective(operation, label, values.remaining(), RingException.NO_RANK, call -> {
            if (group.size() == 1) {
                return;
            }
            if (isShort(call)) {
                streamer.swap(call, group, values, terms -> adder.sum(type, terms, values, /* plainNaN= */ true));
                return;
            }
            Segmentation split = Segmentation.of(values, group.size(), type.bytes());
            int scatterParts = (group.size() - 1) * split.segmentsPerBlock();
            circulate(call, group, split, 2 * scatterParts, (part, payload) -> {
                ByteBuffer mine = split.segment(group.place(-1), part);
                if (part < scatterParts) {
                    adder.sum(type, List.of(payload, mine), mine, /* plainNaN= */ false);
                } else {
                    copy(payload, mine);
                }
            });
        });
    }

    /** Overwrites every other rank's bytes with the root's. */
    public void broadcast(ByteBuffer bytes, int root, String label) {
        requireRank(root, label);
        if (rank != root) {
            requireWritable(bytes, label);
        }
        collective(Operation.BROADCAST, label, bytes.remaining(), root, call -> {
            if (!isShort(call)) {
                passAlong(call, bytes, root);
            } else if (rank == root) {
                streamer.swap(call, everyone, bytes, payloads -> {});
            } else {
                streamer.swap(call, everyone, EMPTY, payloads -> copy(payloads.get(root), bytes));
            }
        });
    }

    /** Fills {@code all} with every rank's {@code mine}, in rank order. All ranks give the same number of bytes. */
    public void allGather(ByteBuffer mine, ByteBuffer all, String label) {
        requireWritable(all, label);
        int bytes = mine.remaining();
        if (all.remaining() != (long) bytes * size) {
            throw new IllegalArgumentException("allGather '" + label + "' of " + bytes + " bytes from each of " + size
                    + " ranks needs a target of " + (long) bytes * size + " bytes, but got " + all.remaining());
        }
        IntFunction<ByteBuffer> block = owner -> all.slice(all.position() + owner * bytes, bytes);
        Runnable placeMine = () -> copy(mine, block.apply(rank));
        collective(Operation.ALL_GATHER, label, bytes, RingException.NO_RANK, call -> {
            placeMine.run();
            if (isShort(call)) {
                streamer.swap(call, everyone, block.apply(rank), payloads -> {
                    for (int owner = 0; owner < size; owner++) {
                        copy(payloads.get(owner), block.apply(owner));
                    }
                });
                return;
            }
            Segmentation split = Segmentation.of(all, size, 1);
            int parts = (size - 1) * split.segmentsPerBlock();
            circulate(call, everyone, split, parts, (part, payload) -> copy(payload, split.segment(previous, part)));
        });
        if (size == 1) {
            placeMine.run();
        }
    }

    /**
     * Sends to a rank that calls {@link #receive} with the same length and label. It need not wait for that call while
     * the receiver has room: 8 segments of up to 512 KiB.
     */
    public void send(ByteBuffer bytes, int to, String label) {
        requirePeer(to, label);
        exclusively(() -> {
            SegmentStreamer.Outgoing out = outgoing(bytes, to, label);
            streamer.stream(out, new SegmentStreamer.Incoming(out.call(), to, 0, (part, payload) -> {}));
        });
    }

    /** Fills the buffer with the next message from a rank. */
    public void receive(ByteBuffer bytes, int from, String label) {
        requirePeer(from, label);
        requireWritable(bytes, label);
        exclusively(() -> {
            SegmentStreamer.Incoming in = incoming(bytes, from, label);
            streamer.stream(new SegmentStreamer.Outgoing(in.call(), from, 0, part -> EMPTY, part -> 0), in);
        });
    }

    /**
     * A {@link #send} and a {@link #receive} at once, for ranks that would otherwise block each other with long
     * messages. The buffers must not overlap.
     */
    public void sendAndReceive(
            ByteBuffer sent, int to, String sentLabel, ByteBuffer received, int from, String receivedLabel) {
        requirePeer(to, sentLabel);
        requirePeer(from, receivedLabel);
        requireWritable(received, receivedLabel);
        exclusively(() -> streamer.stream(outgoing(sent, to, sentLabel), incoming(received, from, receivedLabel)));
    }

    boolean isBusy() {
        return busy.get();
    }

    List<Call> recentCalls() {
        synchronized (history) {
            return List.copyOf(history);
        }
    }

    /** Sends this rank's block to its successor, and then each segment that it has taken from its predecessor. */
    private void circulate(
            Call call, RankGroup group, Segmentation split, int parts, SegmentStreamer.Receiver receiver) {
        streamer.stream(
                new SegmentStreamer.Outgoing(
                        call,
                        group.ahead(1),
                        parts,
                        part -> split.segment(group.place(0), part),
                        part -> part + 1 - split.segmentsPerBlock()),
                new SegmentStreamer.Incoming(call, group.ahead(-1), parts, receiver));
    }

    /** A chain from the root. Part 0 is empty and goes right round, so ranks that disagree on the root find out. */
    private void passAlong(Call call, ByteBuffer bytes, int root) {
        Segmentation split = Segmentation.of(bytes, 1, 1);
        IntFunction<ByteBuffer> piece = part -> part == 0 ? EMPTY : split.segment(0, part - 1);
        int parts = 1 + split.segmentsPerBlock();
        streamer.stream(
                new SegmentStreamer.Outgoing(
                        call, next, next == root ? 1 : parts, piece, part -> part == 0 || rank == root ? 0 : part + 1),
                new SegmentStreamer.Incoming(
                        call, previous, rank == root ? 1 : parts, (part, payload) -> copy(payload, piece.apply(part))));
    }

    private SegmentStreamer.Outgoing outgoing(ByteBuffer bytes, int to, String label) {
        Call call = remember(new Call(messagesSent[to]++, Operation.SEND, label, bytes.remaining(), to));
        Segmentation split = Segmentation.of(bytes, 1, 1);
        return new SegmentStreamer.Outgoing(
                call, to, split.segmentsPerBlock(), part -> split.segment(0, part), part -> 0);
    }

    private SegmentStreamer.Incoming incoming(ByteBuffer bytes, int from, String label) {
        Call call = remember(new Call(messagesReceived[from]++, Operation.RECEIVE, label, bytes.remaining(), from));
        Segmentation split = Segmentation.of(bytes, 1, 1);
        return new SegmentStreamer.Incoming(
                call, from, split.segmentsPerBlock(), (part, payload) -> copy(payload, split.segment(0, part)));
    }

    private void collective(Operation operation, String label, int bytes, int root, Consumer<Call> amongSeveral) {
        exclusively(() -> {
            Call call = remember(new Call(collectives++, operation, label, bytes, root));
            if (size > 1) {
                amongSeveral.accept(call);
            }
        });
    }

    private void exclusively(Runnable work) {
        if (!busy.compareAndSet(false, true)) {
            throw new IllegalStateException(
                    "Two threads of rank " + rank + " are using channel " + name + "; give each its own channel");
        }
        try {
            router.throwIfFailed();
            work.run();
        } catch (RuntimeException | Error e) {
            RingException first = router.failUnexpectedly(e);
            streamer.recallLoans();
            if (e instanceof Error) {
                throw e;
            }
            throw first;
        } finally {
            busy.set(false);
        }
    }

    private Call remember(Call call) {
        synchronized (history) {
            if (history.size() == HISTORY) {
                history.removeFirst();
            }
            history.addLast(call);
        }
        return call;
    }

    private static boolean isShort(Call call) {
        return call.bytes() <= CreditWindow.COPY_BYTES;
    }

    private static void copy(ByteBuffer source, ByteBuffer target) {
        target.put(target.position(), source, source.position(), target.remaining());
    }

    private void requireRank(int other, String label) {
        if (other < 0 || other >= size) {
            throw new IllegalArgumentException(
                    "'" + label + "' names rank " + other + ", but the ranks are 0 to " + (size - 1));
        }
    }

    private void requirePeer(int other, String label) {
        requireRank(other, label);
        if (other == rank) {
            throw new IllegalArgumentException(
                    "'" + label + "' is a message between rank " + rank + " and itself; copy the bytes instead");
        }
    }

    private static void requireWritable(ByteBuffer buffer, String label) {
        if (buffer.isReadOnly()) {
            throw new IllegalArgumentException("'" + label + "' writes to its buffer, which is read-only");
        }
    }
}
