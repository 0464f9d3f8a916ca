package io.ringfire.internal.ring;

import io.netty.channel.socket.SocketChannel;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.server.RpcHandler;

/**
 * Hides the calls that differ between Spark versions. Spark 4 added an argument that says whether a TLS connection is
 * the client's end, and Spark 4.3 gave {@code send} a result.
 */
final class SparkPipeline {
    private static final Method INITIALIZE = find();

    private static final Method SEND = Arrays.stream(TransportClient.class.getMethods())
            .filter(method -> method.getName().equals("send"))
            .findFirst()
            .orElseThrow();

    private SparkPipeline() {}

    static boolean supportsTls() {
        return INITIALIZE.getParameterCount() == 3;
    }

    /** Gives a socket Spark's framing, message codec and, if it is configured, TLS. */
    static void initialize(TransportContext context, SocketChannel socket, RpcHandler handler, boolean isClient) {
        try {
            if (supportsTls()) {
                INITIALIZE.invoke(context, socket, handler, isClient);
            } else {
                INITIALIZE.invoke(context, socket, handler);
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Spark could not set up a connection", e);
        }
    }

    /** Sends a message that gets no reply. */
    static void send(TransportClient client, ByteBuffer message) {
        try {
            SEND.invoke(client, message);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Spark could not send a message", e);
        }
    }

    private static Method find() {
        for (Method method : TransportContext.class.getMethods()) {
            List<Class<?>> parameters = List.of(method.getParameterTypes());
            if (method.getName().equals("initializePipeline")
                    && (parameters.equals(List.of(SocketChannel.class, RpcHandler.class))
                            || parameters.equals(List.of(SocketChannel.class, RpcHandler.class, boolean.class)))) {
                return method;
            }
        }
        throw new IllegalStateException(
                "This Spark's TransportContext has no initializePipeline that Ringfire knows; use Spark 3.5 to 4.3");
    }
}
