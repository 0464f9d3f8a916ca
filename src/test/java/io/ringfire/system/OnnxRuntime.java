package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;

/** A folder of ONNX files with rows for each, which ONNX's checker and ONNX Runtime take all at once. */
final class OnnxRuntime {
    private final Path python = Build.tool("RINGFIRE_EXPORTS_PYTHON");
    private final Path folder;
    private JsonNode found;

    OnnxRuntime(Path folder) {
        this.folder = folder;
    }

    /** Returns where the caller must write the model. */
    Path add(String name, Map<String, ?> rows) throws IOException {
        new ObjectMapper().writeValue(folder.resolve(name + ".json").toFile(), rows);
        return folder.resolve(name + ".onnx");
    }

    void run() throws IOException, InterruptedException {
        found = Command.of(python, Build.ROOT.resolve("src/test/python/run_onnx.py"), folder)
                .run()
                .json();
    }

    JsonNode result(String name) {
        assertThat(found.get(name).path("error").asText())
                .as("the error from %s", name)
                .isEmpty();
        return found.get(name);
    }

    /** Checks an output's every value, in a batch of all the rows and in a batch of the first. */
    void assertGives(String name, String output, double[][] want, double tolerance) {
        double[] all = Arrays.stream(want).flatMapToDouble(Arrays::stream).toArray();
        double[] got = numbers(result(name).get("all").get(output));
        assertThat(got).as("%s of %s", output, name).containsExactly(all, within(tolerance));
        assertThat(numbers(result(name).get("first").get(output))).containsExactly(want[0], within(tolerance));
        // Or else a file that ignored its inputs could pass.
        assertThat(IntStream.range(0, want[0].length)
                        .mapToDouble(i -> Math.abs(want[0][i] - want[1][i]))
                        .max()
                        .orElseThrow())
                .as("how far two rows of %s differ in %s", name, output)
                .isGreaterThan(100 * tolerance);
    }

    static double[] numbers(JsonNode array) {
        assertThat(array).isNotEmpty();
        return IntStream.range(0, array.size())
                .mapToDouble(i -> array.get(i).asDouble())
                .toArray();
    }
}
