package io.ringfire.internal.ring;

import io.netty.channel.Channel;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.client.RpcResponseCallback;
import org.apache.spark.network.client.StreamCallbackWithID;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.server.OneForOneStreamManager;
import org.apache.spark.network.server.RpcHandler;
import org.apache.spark.network.server.StreamManager;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Link} over Spark's transport. A rank opens one connection to each peer for each traffic class, and sends
 * only on connections that it opened. Sending and receiving therefore run on different threads. Payloads that are not
 * copied go by {@code uploadStream}, and the rest as one-way messages.
 */
// Futures here end in listeners that handle both outcomes, or are abandoned by closing.
@SuppressWarnings("FutureReturnValueIgnored")
final class TransportLink implements Link {
    /** How long a closed connection goes unreported, so that the peer's reason, sent on another one, can come first. */
    private static final long GRACE_MILLIS = 200;

    private static final long RECALL_SECONDS = 10;
    private static final byte[] FLUSH = {'F'};

    private final Transport transport;
    private final String address;
    private final CompletableFuture<Joined> joined = new CompletableFuture<>();
    private final Map<Connection, TransportClient> dialled = new ConcurrentHashMap<>();
    private final Set<Connection> accepted = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    private record Joined(Membership membership, Listener listener) {}

    private record Connection(int peer, TrafficClass trafficClass) {}

    private record Member(Connection connection, Listener listener) {}

    TransportLink(TransportSettings settings) {
        transport = new Transport(settings, "ring", Header.MAX_PAYLOAD_BYTES);
        address = transport.listen(Reception::new);
    }

    String address() {
        return address;
    }

    @Override
    public void connect(Membership membership, Listener listener) {
        List<Address> addresses =
                membership.addresses().stream().map(Address::parse).toList();
        joined.complete(new Joined(membership, listener));
        for (int step = 1; step < membership.size(); step++) {
            int peer = (membership.rank() + step) % membership.size();
            for (TrafficClass trafficClass : TrafficClass.values()) {
                dial(addresses.get(peer), Handshake.of(membership, peer, trafficClass), listener);
            }
        }
    }

    private void dial(Address target, Handshake handshake, Listener listener) {
        Connection connection = new Connection(handshake.to(), handshake.trafficClass());
        transport
                .dial(target)
                .thenCompose(client -> Replies.ask(client, handshake.encode()).thenApply(reply -> client))
                .whenComplete((client, failure) -> {
                    if (failure == null) {
                        dialled.put(connection, client);
                        opened(client.getChannel(), connection, Direction.OUTBOUND, listener);
                    } else {
                        String reason = "cannot connect (" + Transport.describe(failure) + "); check that the rank is"
                                + " alive, its port reachable, and its secret and encryption settings the same";
                        listener.lost(connection.peer(), connection.trafficClass(), Direction.OUTBOUND, reason);
                    }
                });
    }

    private void opened(Channel socket, Connection connection, Direction direction, Listener listener) {
        listener.connected(connection.peer(), connection.trafficClass(), direction);
        Runnable report = () -> listener.lost(
                connection.peer(),
                connection.trafficClass(),
                direction,
                "the connection broke; that rank's process died, or the network between them failed");
        socket.closeFuture().addListener(done -> {
            if (!closed) {
                socket.eventLoop().schedule(report, GRACE_MILLIS, TimeUnit.MILLISECONDS);
            }
        });
    }

    @Override
    public void post(int peer, TrafficClass trafficClass, ByteBuffer frame) {
        if (!closed) {
            SparkPipeline.send(client(peer, trafficClass), frame);
        }
    }

    @Override
    public void lend(int peer, TrafficClass trafficClass, ByteBuffer header, ByteBuffer payload, Runnable landed) {
        TransportClient client = client(peer, trafficClass);
        client.uploadStream(new NioManagedBuffer(header), new NioManagedBuffer(payload), new RpcResponseCallback() {
            @Override
            public void onSuccess(ByteBuffer response) {
                landed.run();
            }

            @Override
            public void onFailure(Throwable cause) {
                client.getChannel().close();
            }
        });
    }

    /** The peer answers by closing. Spark would log an error for a request that met a peer which was closing too. */
    @Override
    public void flush(int peer, TrafficClass trafficClass, Runnable done) {
        TransportClient client = client(peer, trafficClass);
        client.getChannel().closeFuture().addListener(ended -> done.run());
        SparkPipeline.send(client, ByteBuffer.wrap(FLUSH));
    }

    /** The close runs on the thread that writes, after whatever writes were queued, and discards what is unsent. */
    @Override
    public void recall(int peer, TrafficClass trafficClass) {
        Channel socket = client(peer, trafficClass).getChannel();
        if (socket.isOpen()) {
            socket.close().awaitUninterruptibly(RECALL_SECONDS, TimeUnit.SECONDS);
        }
    }

    @Override
    public void close() {
        closed = true;
        transport.close();
    }

    private TransportClient client(int peer, TrafficClass trafficClass) {
        return Objects.requireNonNull(dialled.get(new Connection(peer, trafficClass)), "not connected");
    }

    /** Serves one accepted connection, on its event loop. */
    private final class Reception extends RpcHandler {
        private final StreamManager noStreams = new OneForOneStreamManager();
        private boolean greeted;
        private @Nullable Member member;

        @Override
        public void receive(TransportClient client, ByteBuffer request, RpcResponseCallback reply) {
            Channel socket = client.getChannel();
            Optional<Handshake> handshake = greeted ? Optional.empty() : Handshake.decode(request);
            greeted = true;
            if (handshake.isEmpty()) {
                refuse(socket, reply, "this port belongs to a Ringfire ring, and expects its greeting");
                return;
            }
            // A fast peer dials before this rank knows who it is.
            joined.thenAcceptAsync(self -> admit(socket, handshake.get(), self, reply), socket.eventLoop());
        }

        private void admit(Channel socket, Handshake handshake, Joined self, RpcResponseCallback reply) {
            if (!socket.isActive()) {
                return;
            }
            Connection connection = new Connection(handshake.from(), handshake.trafficClass());
            Optional<String> objection = handshake.objection(self.membership());
            if (objection.isPresent()) {
                refuse(socket, reply, objection.get());
            } else if (!accepted.add(connection)) {
                refuse(socket, reply, "rank " + handshake.from() + " has connected already");
            } else {
                member = new Member(connection, self.listener());
                reply.onSuccess(ByteBuffer.allocate(0));
                opened(socket, connection, Direction.INBOUND, self.listener());
            }
        }

        private void refuse(Channel socket, RpcResponseCallback reply, String reason) {
            reply.onFailure(new IllegalStateException(reason));
            socket.close();
        }

        @Override
        public void receive(TransportClient client, ByteBuffer frame) {
            if (frame.equals(ByteBuffer.wrap(FLUSH))) {
                client.getChannel().close();
                return;
            }
            Sink sink = arriving(client, frame);
            if (frame.remaining() > Header.BYTES) {
                sink.accept(frame.slice(frame.position() + Header.BYTES, frame.remaining() - Header.BYTES));
            }
            sink.complete();
        }

        @Override
        public StreamCallbackWithID receiveStream(
                TransportClient client, ByteBuffer header, RpcResponseCallback reply) {
            return new Upload(arriving(client, header));
        }

        private Sink arriving(TransportClient client, ByteBuffer header) {
            if (member == null) {
                client.getChannel().close();
                return Sink.DISCARD;
            }
            return member.listener()
                    .arriving(member.connection().peer(), member.connection().trafficClass(), header);
        }

        @Override
        public StreamManager getStreamManager() {
            return noStreams;
        }
    }

    private record Upload(Sink sink) implements StreamCallbackWithID {
        @Override
        public String getID() {
            return "segment";
        }

        @Override
        public void onData(String id, ByteBuffer piece) {
            sink.accept(piece);
        }

        @Override
        public void onComplete(String id) {
            sink.complete();
        }

        /** Spark closes the connection after this, and that is what the listener hears. */
        @Override
        public void onFailure(String id, Throwable cause) {}
    }
}
