package io.ringfire.internal.ring;

import io.netty.channel.socket.SocketChannel;
import java.lang.reflect.Method;
import java.util.List;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.server.RpcHandler;

/**
 * Hides the one call that differs between Spark versions: Spark 4 added an argument that says whether a TLS connection
 * is the client's end.
 */
final class SparkPipeline {
    private static final Method INITIALIZE = find();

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
                "This Spark's TransportContext has no initializePipeline that Ringfire knows; use Spark 3.5 or 4.1");
    }
}
