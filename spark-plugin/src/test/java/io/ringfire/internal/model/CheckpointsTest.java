package io.ringfire.internal.model;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.datasets.ImageRule;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Networks;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CheckpointsTest {
    @TempDir
    Path scratch;

    private final Experiment experiment = new Experiment(TestNetworks.smooth(), 8, 4);
    private final ModelSpec spec = ModelSpec.classifier(
            experiment.graph, LabelCodec.numerals(10), 0.1, experiment.scaling, Map.of("image", ImageRule.AS_IS));

    private Checkpoints checkpoints(String data) {
        return new Checkpoints(
                Folder.at(new Configuration(), scratch.toString()), RunIdentity.of(experiment.spec(), data));
    }

    private Snapshot write(int steps) {
        Snapshot snapshot = experiment.exact(1, steps).end();
        checkpoints("data").write(spec, snapshot, () -> {}, warning -> {});
        return snapshot;
    }

    @Test
    void theNewestThreeAreKeptAndComeBackWhole() {
        assertThat(checkpoints("data").newest()).isEmpty();
        IntStream.rangeClosed(1, 4).forEach(this::write);
        Snapshot last = write(5);
        assertThat(scratch.toFile().list())
                .containsExactlyInAnyOrder("step-000000003", "step-000000004", "step-000000005");
        assertThat(checkpoints("data").newest()).contains(last);
        assertThat(TrainedModel.read(checkpoints("data").folder().child("step-000000005")))
                .isEqualTo(new TrainedModel(spec, last.weights()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"checkpoint.json", "model.json", "model.safetensors", "optimizer.safetensors"})
    void anyFileChangedCutOrMissingFallsBackToTheOneBefore(String name) throws IOException {
        Snapshot before = write(1);
        write(3);
        Path file = scratch.resolve("step-000000003").resolve(name);
        byte[] good = Files.readAllBytes(file);
        byte[] changed = good.clone();
        changed[
                name.equals("checkpoint.json")
                        ? new String(good, UTF_8).indexOf("\"step\": 3") + 8
                        : good.length / 2] ^= 1;
        for (byte[] bad : List.of(changed, Arrays.copyOf(good, good.length / 2), new byte[0])) {
            Files.write(file, bad);
            assertThat(checkpoints("data").newest()).contains(before);
        }
        Files.delete(file);
        assertThat(checkpoints("data").newest()).contains(before);

        Files.delete(scratch.resolve("step-000000001").resolve(name));
        assertThatThrownBy(() -> checkpoints("data").newest()).hasMessageContaining("every checkpoint in");
    }

    @Test
    void aPartialFirstCheckpointAndAnEmptyRunFileDoNotBlockAResume() throws IOException {
        write(1);
        Files.write(scratch.resolve("run.json"), new byte[0]);
        Files.delete(scratch.resolve("step-000000001/checkpoint.json"));
        assertThat(checkpoints("data").newest()).isEmpty();
        checkpoints("data").claim();
        assertThat(scratch.resolve("run.json")).content().contains("ringfire-run");
    }

    @Test
    void aModelWithOneChangedBitIsRefusedAndOneWithNoDigestLoads() throws IOException {
        Snapshot snapshot = write(1);
        Folder model = checkpoints("data").folder().child("step-000000001");
        Path file = scratch.resolve("step-000000001/model.safetensors");
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length - 4] ^= 1;
        Files.write(file, bytes);
        assertThatThrownBy(() -> TrainedModel.read(model)).hasMessageContainingAll("model.safetensors", "damaged");
        Files.write(file, Safetensors.toBytes(snapshot.weights()));
        assertThat(TrainedModel.read(model).weights()).isEqualTo(snapshot.weights());
    }

    @Test
    void aSecondLiveRunIsRefusedAndTheFirstLeavesNoTrace() {
        Folder folder = checkpoints("data").folder().child("run");
        RunLock first = RunLock.take(folder);
        try (first) {
            assertThatThrownBy(() -> RunLock.take(folder)).hasMessageContaining("another fit is writing");
        }
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    void aNewerVersionIsRefusedAndNotSkipped() throws IOException {
        write(1);
        write(2);
        Path index = scratch.resolve("step-000000002/checkpoint.json");
        Files.writeString(index, Files.readString(index).replace("\"version\": 2", "\"version\": 3"));
        assertThatThrownBy(() -> checkpoints("data").newest()).hasMessageContaining("upgrade Ringfire");
    }

    /** Each was stored after two steps of this experiment, tuned on the fake card. The files are never made again. */
    @ParameterizedTest(name = "version {0}")
    @CsvSource({"1, 0", "2, 2"})
    void aTunedCheckpointOfEachVersionResumes(int version, int engines) throws URISyntaxException {
        Experiment tuned = new Experiment(Experiment.graph(Networks.mlp(), 8, 8), 8, 8);
        Weights uninterrupted = tuned.exact(1, 4).weights();
        Folder folder = Folder.at(
                new Configuration(),
                Path.of(CheckpointsTest.class
                                .getResource("/tuned-checkpoints/v" + version)
                                .toURI())
                        .toString());
        tuned.start = new Checkpoints(folder, RunIdentity.of(tuned.spec(), "data"))
                .newest()
                .orElseThrow();
        assertThat(tuned.start.progress().engines().values()).hasSize(engines).allMatch("eng19_k2=-7"::equals);

        tuned.tune = true;
        Snapshot end = tuned.exact(1, 2).end();
        assertThat(end.progress().step()).isEqualTo(4);
        assertThat(end.progress().engines()).isEqualTo(tuned.start.progress().engines());
        uninterrupted
                .tensors()
                .forEach((name, tensor) ->
                        assertAgrees(name, end.weights().tensors().get(name).values(), tensor.values(), 1e-5));
    }

    @Test
    void aFolderBelongsToTheRunThatClaimedIt() {
        checkpoints("data").claim();
        checkpoints("data").claim();
        assertThatThrownBy(() -> checkpoints("other").claim()).hasMessageContaining("other training data");
    }
}
