package io.ringfire.internal.report.tracking;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.progress.RunRecord;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tracks a fit as a run on an MLflow server. The first successful write creates the run. */
final class MlflowRun implements Sink {
    private static final Logger LOG = LoggerFactory.getLogger(MlflowRun.class);

    /** Within the server's limits for both params and tags. */
    private static final int MAX_VALUE_LENGTH = 5000;

    private record Created(String id, String artifactUri) {}

    private final MlflowClient client;
    private final String experiment;
    private final Map<String, String> tags;
    private final Configuration hadoop;
    private final long began = System.currentTimeMillis();
    private final Set<String> paramsSent = new HashSet<>();
    private @Nullable Created created;

    MlflowRun(MlflowClient client, String experiment, Map<String, String> tags, Configuration hadoop) {
        this.client = client;
        this.experiment = experiment;
        this.tags = tags;
        this.hadoop = hadoop;
    }

    @Override
    public String name() {
        return "MLflow at " + client.server();
    }

    @Override
    public Duration pause() {
        return Duration.ofSeconds(2);
    }

    @Override
    public void write(RunRecord run, List<Scalar> scalars) throws IOException {
        if (created == null) {
            created = create(run.id());
        }
        // MLflow refuses to change a param, as a retry with fewer workers would.
        Map<String, String> params = new LinkedHashMap<>(run.params());
        params.keySet().removeAll(paramsSent);
        if (!params.isEmpty() || !scalars.isEmpty()) {
            client.post(
                    "runs/log-batch",
                    Map.of(
                            "run_id", created.id(),
                            "params", pairs(params),
                            "metrics", scalars.stream().map(MlflowRun::metric).toList()));
            paramsSent.addAll(params.keySet());
        }
    }

    private Created create(String name) throws IOException {
        String experimentId = experimentId();
        ObjectNode answer = client.post(
                "runs/create",
                Map.of("experiment_id", experimentId, "run_name", name, "start_time", began, "tags", pairs(tags)));
        String id = field(answer, "run", "info", "run_id");
        LOG.info("MLflow's run is {}/#/experiments/{}/runs/{}", client.server(), experimentId, id);
        return new Created(id, field(answer, "run", "info", "artifact_uri"));
    }

    private String experimentId() throws IOException {
        try {
            return existingExperiment();
        } catch (MlflowClient.RefusedException e) {
            if (!e.hasCode("RESOURCE_DOES_NOT_EXIST")) {
                throw e;
            }
        }
        try {
            return field(client.post("experiments/create", Map.of("name", experiment)), "experiment_id");
        } catch (MlflowClient.RefusedException e) {
            if (!e.hasCode("RESOURCE_ALREADY_EXISTS")) {
                throw e;
            }
            // Another fit was quicker.
            return existingExperiment();
        }
    }

    private String existingExperiment() throws IOException {
        return field(
                client.get("experiments/get-by-name", "experiment_name", experiment), "experiment", "experiment_id");
    }

    @Override
    public void lastWritesFollow() {
        client.startRetrying();
    }

    @Override
    public boolean takesModel() {
        return true;
    }

    @Override
    public void write(TrainedModel model) throws IOException {
        Created run = requireNonNull(created);
        MlflowModel logged = new MlflowModel(model, run.id());
        new MlflowArtifacts(client, hadoop, run.artifactUri()).write(MlflowModel.PATH, logged::write);
        client.post("runs/log-model", Map.of("run_id", run.id(), "model_json", Json.write(logged.description())));
    }

    @Override
    public void end(RunRecord.State state, String problem) throws IOException {
        if (created == null) {
            return;
        }
        String status = switch (state) {
            case FINISHED -> "FINISHED";
            case FAILED -> "FAILED";
            default -> "KILLED";
        };
        client.post(
                "runs/update",
                Map.of("run_id", created.id(), "status", status, "end_time", System.currentTimeMillis()));
        if (!problem.isEmpty()) {
            client.post(
                    "runs/log-batch",
                    Map.of("run_id", created.id(), "tags", pairs(Map.of("ringfire.problem", problem))));
        }
    }

    private static List<Map<String, String>> pairs(Map<String, String> values) {
        return values.entrySet().stream()
                .map(entry -> Map.of(
                        "key",
                        entry.getKey(),
                        "value",
                        entry.getValue().substring(0, Math.min(entry.getValue().length(), MAX_VALUE_LENGTH))))
                .toList();
    }

    private static Map<String, Object> metric(Scalar scalar) {
        // JSON has no NaN or infinity, and MLflow reads them from strings.
        Object value = Double.isFinite(scalar.value()) ? (Object) scalar.value() : String.valueOf(scalar.value());
        return Map.of("key", scalar.name(), "value", value, "step", scalar.position(), "timestamp", scalar.millis());
    }

    private static String field(ObjectNode answer, String... path) throws IOException {
        JsonNode at = answer.at("/" + String.join("/", path));
        if (!at.isValueNode() || at.isNull()) {
            throw new IOException("its answer has no " + String.join(".", path) + "; is it an MLflow server?");
        }
        return at.asText();
    }
}
