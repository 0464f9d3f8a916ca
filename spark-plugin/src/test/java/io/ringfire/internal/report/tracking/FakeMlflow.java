package io.ringfire.internal.report.tracking;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** A server on loopback that notes each request, for the answers that a real one will not give on demand. */
final class FakeMlflow implements AutoCloseable {
    record Request(String path, String authorization, String body) {}

    record Answer(int status, String body) {}

    final List<Request> requests = new CopyOnWriteArrayList<>();

    /** Returns null for the usual answer. */
    volatile Function<Request, Answer> script = request -> null;

    private final HttpServer server;

    FakeMlflow() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::answer);
        server.start();
    }

    URI uri() {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    List<String> bodies(String method) {
        return requests.stream()
                .filter(request -> request.path().endsWith(method))
                .map(Request::body)
                .toList();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            Request request = new Request(
                    exchange.getRequestURI().getPath(),
                    exchange.getRequestHeaders().getFirst("Authorization"),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            Answer answer = script.apply(request);
            if (answer == null) {
                requests.add(request);
                answer = new Answer(200, """
                        {"experiment": {"experiment_id": "7"}, "run": {"info": {"run_id": "r", "artifact_uri": "mlflow-artifacts:/7/r"}}}
                        """);
            }
            byte[] body = answer.body().getBytes(UTF_8);
            exchange.sendResponseHeaders(answer.status(), body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
