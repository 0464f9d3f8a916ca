package io.ringfire.internal.report.tracking;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Json;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Requests to MLflow's REST API. Each ends in bounded time, and credentials go to the tracking server alone. */
final class MlflowClient {
    /** Shared, since it cannot be closed. MLflow's server loses the body of a request that offers HTTP/2. */
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static final String API = "/api/2.0/mlflow/";
    private static final int QUOTED_CHARACTERS = 300;
    /** The statuses on which MLflow's own client tries again. */
    private static final Set<Integer> PASSING = Set.of(408, 429, 500, 502, 503, 504);

    private interface Call {
        String make() throws IOException;
    }

    /** The server's answer that it did not do as asked. */
    static final class RefusedException extends IOException {
        private final String answer;
        private final int status;
        private final Duration retryAfter;

        private RefusedException(String message, HttpResponse<String> response) {
            super(message);
            answer = response.body();
            status = response.statusCode();
            retryAfter = Duration.ofSeconds(response.headers()
                    .firstValue("Retry-After")
                    .filter(value -> value.matches("\\d{1,9}"))
                    .map(Long::valueOf)
                    .orElse(0L));
        }

        boolean hasCode(String errorCode) {
            return answer.contains('"' + errorCode + '"');
        }
    }

    private final URI server;
    private final Optional<String> authorization;
    private final Duration patience;
    private Duration pausesLeft = Duration.ZERO;
    private boolean hasAnswered;

    /** {@code patience} is how long a request may stand still. */
    MlflowClient(URI server, Map<String, String> environment, Duration patience) {
        this.server = server;
        this.authorization = authorization(environment);
        this.patience = patience;
    }

    /** As in MLflow's own clients, a name and a password come before a token. */
    private static Optional<String> authorization(Map<String, String> environment) {
        String user = environment.getOrDefault("MLFLOW_TRACKING_USERNAME", "");
        String password = environment.getOrDefault("MLFLOW_TRACKING_PASSWORD", "");
        if (!user.isEmpty() && !password.isEmpty()) {
            return Optional.of("Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8)));
        }
        String token = environment.getOrDefault("MLFLOW_TRACKING_TOKEN", "").strip();
        // The JDK's own refusal would quote it.
        BadInputException.require(
                token.matches("[ -~]*"), "MLFLOW_TRACKING_TOKEN has characters that an HTTP header cannot hold");
        return token.isEmpty() ? Optional.empty() : Optional.of("Bearer " + token);
    }

    /** With no slash at its end. */
    URI server() {
        return server;
    }

    ObjectNode get(String method, String parameter, String value) throws IOException {
        URI uri = URI.create(server + API + method + "?" + parameter + "=" + URLEncoder.encode(value, UTF_8));
        return Json.parse(retrying(() -> send(request(uri), () -> 0)), "the answer to " + method);
    }

    ObjectNode post(String method, Map<String, ?> body) throws IOException {
        HttpRequest.Builder request = request(URI.create(server + API + method))
                .header("Content-Type", "application/json")
                .POST(BodyPublishers.ofString(Json.write(body)));
        return Json.parse(retrying(() -> send(request, () -> 0)), "the answer to " + method);
    }

    /** Takes as long as the file's bytes keep moving. */
    void put(URI uri, Path file) throws IOException {
        retrying(() -> putOnce(uri, file));
    }

    private String putOnce(URI uri, Path file) throws IOException {
        AtomicLong reads = new AtomicLong();
        try (InputStream in = new FilterInputStream(Files.newInputStream(file)) {
            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                reads.incrementAndGet();
                return super.read(bytes, offset, length);
            }
        }) {
            return send(
                    request(uri)
                            .PUT(BodyPublishers.fromPublisher(
                                    BodyPublishers.ofInputStream(() -> in), Files.size(file))),
                    reads::get);
        }
    }

    /** From now on, a request that meets a passing fault is tried again. The pauses add up to at most twice the patience. */
    void startRetrying() {
        pausesLeft = patience.multipliedBy(2);
    }

    private String retrying(Call call) throws IOException {
        for (Duration backOff = Duration.ofMillis(500); ; backOff = backOff.multipliedBy(2)) {
            try {
                return call.make();
            } catch (IOException e) {
                Duration pause = e instanceof RefusedException refusal
                        ? Collections.max(List.of(backOff, refusal.retryAfter))
                        : backOff;
                // A server that never answered is taken to be down, and one that hangs has had its time.
                boolean passing = e instanceof RefusedException refusal
                        ? PASSING.contains(refusal.status)
                        : hasAnswered && e.getCause() instanceof ExecutionException;
                if (!passing || pause.compareTo(pausesLeft) > 0) {
                    throw e;
                }
                pausesLeft = pausesLeft.minus(pause);
                try {
                    Thread.sleep(pause.toMillis());
                } catch (InterruptedException interrupt) {
                    Thread.currentThread().interrupt();
                    e.addSuppressed(interrupt);
                    throw e;
                }
            }
        }
    }

    private HttpRequest.Builder request(URI uri) {
        HttpRequest.Builder request = HttpRequest.newBuilder(uri);
        if (uri.resolve("/").equals(server.resolve("/"))) {
            authorization.ifPresent(value -> request.header("Authorization", value));
        }
        return request;
    }

    private String send(HttpRequest.Builder builder, LongSupplier progress) throws IOException {
        HttpRequest request = builder.build();
        String what = request.method() + " " + request.uri().getPath();
        Future<HttpResponse<String>> answer = HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString(UTF_8));
        try {
            HttpResponse<String> response = await(answer, progress);
            hasAnswered = true;
            return bodyOf(response, what);
        } catch (TimeoutException e) {
            throw new IOException(
                    what + " had no answer in " + patience.toMillis() / 1e3
                            + " s, a quarter of spark.ringfire.listenerTimeout",
                    e);
        } catch (ExecutionException e) {
            throw new IOException(
                    e.getCause() instanceof ConnectException
                            ? "cannot connect to " + request.uri().getAuthority()
                            : what + " failed: " + e.getCause(),
                    e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(what + " was cut short; raise spark.ringfire.listenerTimeout");
        } finally {
            answer.cancel(true);
        }
    }

    private <T> T await(Future<T> answer, LongSupplier progress)
            throws InterruptedException, ExecutionException, TimeoutException {
        while (true) {
            long before = progress.getAsLong();
            try {
                return answer.get(patience.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                if (progress.getAsLong() == before) {
                    throw e;
                }
            }
        }
    }

    private static String bodyOf(HttpResponse<String> response, String what) throws RefusedException {
        int status = response.statusCode();
        String body = response.body();
        if (status / 100 == 2) {
            return body;
        }
        String remedy = "";
        if (status == 401 || status == 403) {
            remedy = "; check the driver's MLFLOW_TRACKING_TOKEN, or its MLFLOW_TRACKING_USERNAME and"
                    + " MLFLOW_TRACKING_PASSWORD";
        } else if (status / 100 == 3) {
            remedy = "; redirects are not followed, so name the server's own address";
        }
        throw new RefusedException(
                what + " got the status " + status + " ("
                        + body.substring(0, Math.min(body.length(), QUOTED_CHARACTERS))
                                .strip() + ")" + remedy,
                response);
    }
}
