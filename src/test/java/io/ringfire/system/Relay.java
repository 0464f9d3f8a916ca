package io.ringfire.system;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** A TCP relay on loopback, in front of one of Ringfire's own ports, that lets a test see or spoil what is sent. */
final class Relay {
    /** Sees a piece on its way to the port, and may change it. Returns false to swallow it. */
    interface Tap {
        boolean pass(byte[] bytes, int length) throws IOException;
    }

    private static final int IDLE_MILLIS = 30_000;

    private Relay() {}

    /** Returns the address to dial instead. The relay ends with its connections. */
    static String to(String address, Tap tap) {
        return to(address, tap, (bytes, length) -> true);
    }

    /** The same, with a tap on what comes back. */
    static String to(String address, Tap tap, Tap replies) {
        try {
            InetAddress loopback = InetAddress.getLoopbackAddress();
            ServerSocket server = new ServerSocket(0, 8, loopback);
            server.setSoTimeout(IDLE_MILLIS);
            int port = Integer.parseInt(address.substring(address.lastIndexOf(':') + 1));
            start(server, () -> {
                while (!server.isClosed()) {
                    Socket near = server.accept();
                    Socket far = new Socket(loopback, port);
                    near.setTcpNoDelay(true);
                    far.setTcpNoDelay(true);
                    start(far, () -> pump(near, far, tap));
                    start(near, () -> pump(far, near, replies));
                }
            });
            return loopback.getHostAddress() + ":" + server.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void pump(Socket from, Socket to, Tap tap) throws IOException {
        byte[] bytes = new byte[1 << 16];
        for (int length = from.getInputStream().read(bytes);
                length >= 0;
                length = from.getInputStream().read(bytes)) {
            if (tap.pass(bytes, length)) {
                to.getOutputStream().write(bytes, 0, length);
            }
        }
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void start(java.io.Closeable closedAfter, Work work) {
        Thread thread = new Thread(
                () -> {
                    try (closedAfter) {
                        work.run();
                    } catch (IOException ended) {
                        // One side has closed, or no further connection came.
                    }
                },
                "test-relay");
        thread.setDaemon(true);
        thread.start();
    }
}
