package io.ringfire.internal.report.tracking;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.model.OnnxFile;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.onnx.OnnxGraph;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;

/** One folder that is both Ringfire's model and an MLflow model of the ONNX flavor. Its YAML is written as JSON. */
final class MlflowModel {
    /** Among a run's artifacts. */
    static final String PATH = "model";

    private static final String ONNX = "model.onnx";
    private static final String REQUIREMENTS = "requirements.txt";
    private static final String CONDA = "conda.yaml";
    private static final String VIRTUALENV = "python_env.yaml";
    private static final String PYTHON = "3.12";
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);

    private final TrainedModel model;
    private final OnnxFile onnx;
    private final Map<String, Object> description = new TreeMap<>();

    MlflowModel(TrainedModel model, String runId) {
        this.model = model;
        onnx = OnnxFile.of(model);
        description.put("artifact_path", PATH);
        description.put("run_id", runId);
        description.put("model_uuid", UUID.randomUUID().toString().replace("-", ""));
        description.put("utc_time_created", TIME.format(LocalDateTime.now(ZoneOffset.UTC)));
        description.put(
                "signature",
                Map.of(
                        "inputs", schema(onnx.graph().inputs()),
                        "outputs", schema(onnx.graph().outputs())));
        description.put(
                "flavors",
                Map.of(
                        "onnx",
                        Map.of("data", ONNX),
                        "python_function",
                        Map.of(
                                "loader_module",
                                "mlflow.onnx",
                                "data",
                                ONNX,
                                "python_version",
                                PYTHON,
                                "env",
                                Map.of("conda", CONDA, "virtualenv", VIRTUALENV))));
    }

    private static String schema(List<OnnxGraph.Port> ports) {
        return Json.write(ports.stream()
                .map(port -> {
                    List<Integer> shape = Stream.concat(Stream.of(-1), port.shape().sizes().stream())
                            .toList();
                    return Map.of(
                            "name", port.name(),
                            "type", "tensor",
                            "tensor-spec", Map.of("dtype", port.type(), "shape", shape));
                })
                .toList());
    }

    /** What {@code MLmodel} holds. */
    Map<String, Object> description() {
        return description;
    }

    void write(Folder folder) {
        model.write(folder);
        onnx.write(folder.child(ONNX));
        List<String> packages = List.of("mlflow", "onnx", "onnxruntime");
        folder.writeText(REQUIREMENTS, String.join("\n", packages) + "\n");
        folder.writeText(
                VIRTUALENV,
                Json.writePretty(Map.of(
                        "python", PYTHON,
                        "build_dependencies", List.of("pip"),
                        "dependencies", List.of("-r " + REQUIREMENTS))));
        folder.writeText(
                CONDA,
                Json.writePretty(Map.of(
                        "name", "ringfire",
                        "channels", List.of("conda-forge"),
                        "dependencies", List.of("python=" + PYTHON, "pip", Map.of("pip", packages)))));
        folder.writeText("MLmodel", Json.writePretty(description));
    }
}
