package io.ringfire.internal.training;

import static io.ringfire.nn.Layers.batchNorm;
import static io.ringfire.nn.Layers.linear;
import static io.ringfire.nn.Layers.linearToClasses;
import static io.ringfire.nn.Layers.sequential;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.data.ImageSteps;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.datasets.ImageRule;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Block;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartingWeightsTest {
    private static final Block BODY = sequential(linear(4), batchNorm());
    private static final Network ONE =
            Network.of(Tensor.input("x", 3).apply("", BODY).apply("fc", linearToClasses()));
    private static final Network TWO = Networks.twoTowers(BODY, Networks.TowerHead.LINEAR)
            .withInput("photo", 3)
            .withInput("drawing", 3);
    private static final long SEED = 1;

    @TempDir
    Path scratch;

    private final Weights theirs = Weights.fresh(Internals.graph(ONE.withClasses(5)), 99);

    private static ResolvedNetwork network(Network network, List<String> classes) {
        return new ResolvedNetwork(
                Internals.graph(network.withClasses(classes.size())), new Task.Classification(classes, 0), Map.of());
    }

    private String file(UnaryOperator<String> key) throws IOException {
        Weights renamed = new Weights(theirs.tensors().entrySet().stream()
                .collect(Collectors.toMap(tensor -> key.apply(tensor.getKey()), Map.Entry::getValue)));
        return Files.write(Files.createTempFile(scratch, "w", ""), Safetensors.toBytes(renamed))
                .toString();
    }

    private static Weights load(Network network, boolean newHead, WeightSource... files) {
        return StartingWeights.of(
                        new StartingPoint(List.of(files), null, newHead),
                        network(network, LabelCodec.numerals(2)),
                        SEED,
                        new Configuration())
                .weights();
    }

    private static Weights fresh(Network network) {
        return Weights.fresh(Internals.graph(network.withClasses(2)), SEED);
    }

    private static WeightSource source(String file, String block, String... skipped) {
        return new WeightSource(file, List.of(), List.of(skipped), block);
    }

    private static WeightSource renaming(String file, String from, String to) {
        return new WeightSource(file, List.of(new WeightSource.Rename(from, to)), List.of(), "");
    }

    @Test
    void renamedKeysLoadAndANewHeadIsFresh() throws IOException {
        Weights loaded = load(ONE, true, renaming(file(key -> "module." + key), "module", ""));
        assertThat(loaded.tensors())
                .hasSameSizeAs(theirs.tensors())
                .allSatisfy((name, tensor) ->
                        assertThat(tensor).isEqualTo((name.startsWith("fc.") ? fresh(ONE) : theirs).get(name)));
    }

    @Test
    void oneFileGoesIntoOneTowerOrBoth() throws IOException {
        String file = file(key -> key);
        Weights one = load(TWO, false, source(file, "photo_tower", "fc"));
        Weights both = load(TWO, false, source(file, "photo_tower", "fc"), source(file, "drawing_tower", "fc"));
        assertThat(Stream.of(
                        one.get("photo_tower.0.weight"),
                        both.get("photo_tower.0.weight"),
                        both.get("drawing_tower.0.weight")))
                .containsOnly(theirs.get("0.weight"));
        assertThat(one.get("drawing_tower.0.weight")).isEqualTo(fresh(TWO).get("drawing_tower.0.weight"));
        assertThat(both.get("head.0.weight")).isEqualTo(fresh(TWO).get("head.0.weight"));
    }

    @Test
    void whatDoesNotFitIsListedByName() throws IOException {
        String file = file(key -> key);
        assertThatThrownBy(() -> load(ONE, false, source(file(key -> key.replace("0.bias", "0.shift")), "")))
                .hasMessageContainingAll(
                        "missing: 0.bias",
                        "not in the network: 0.shift",
                        "fc.weight is [5, 4] but the network needs [2, 4]",
                        "setNewHead",
                        "--rename-weights");
        assertThatThrownBy(() -> load(TWO, false, source(file, "photo_tower")))
                .hasMessageContaining("not in the network: photo_tower.fc.bias, photo_tower.fc.weight");
        assertThatThrownBy(() -> load(TWO, false, source(file, "photo")))
                .hasMessageContaining("into 'photo': the network has no weights under that name");
        assertThatThrownBy(() -> load(ONE, false, source(file, "", "f"))).hasMessageContaining("cannot skip 'f'");
        assertThatThrownBy(() -> load(ONE, true, renaming(file, "module", "")))
                .hasMessageContaining("cannot rename 'module'");
        assertThatThrownBy(() -> load(ONE, true, renaming(file, "fc", "0"))).hasMessageContaining("gives two tensors");
        assertThatThrownBy(() -> load(ONE, true, source(file, ""), source(file, "", "0")))
                .hasMessageContaining("two weight files are both for 1.");
    }

    @Test
    void aWarmStartMovesEachClassesRowAndNeedsOneInCommon() {
        ModelSpec spec = ModelSpec.classifier(
                Internals.graph(ONE.withClasses(5)),
                List.of("a", "b", "c", "d", "e"),
                0,
                Map.of("x", Scaling.uniform(3, 0, 1)),
                Map.of("x", ImageRule.AS_IS));
        new TrainedModel(spec, theirs).write(Folder.at(new Configuration(), scratch.toString()));
        BiFunction<ResolvedNetwork, Boolean, Weights> warm = (network, newHead) -> StartingWeights.of(
                        new StartingPoint(List.of(), scratch.toString(), newHead), network, SEED, new Configuration())
                .weights();

        Weights loaded = warm.apply(network(ONE, List.of("z", "d")), false);
        assertThat(loaded.get("fc.weight").values())
                .startsWith(Arrays.copyOf(fresh(ONE).get("fc.weight").values(), 4))
                .endsWith(Arrays.copyOfRange(theirs.get("fc.weight").values(), 12, 16));
        assertThat(loaded.get("fc.bias").values())
                .containsExactly(
                        fresh(ONE).get("fc.bias").values()[0],
                        theirs.get("fc.bias").values()[3]);
        assertThat(loaded.get("0.weight")).isEqualTo(theirs.get("0.weight"));

        ResolvedNetwork strangers = network(ONE, List.of("y", "z"));
        ResolvedNetwork regressor = new ResolvedNetwork(
                strangers.graph(), new Task.Regression(Shape.of(2), 0, Scaling.uniform(2, 0, 1)), Map.of());
        assertThatThrownBy(() -> warm.apply(strangers, false)).hasMessageContaining("none of the data's, y, z");
        assertThatThrownBy(() -> warm.apply(regressor, false)).hasMessageContaining("trained for another task");
        assertThat(warm.apply(regressor, true).get("fc.weight"))
                .isEqualTo(fresh(ONE).get("fc.weight"));
    }

    @Test
    void anImportIsToldAllThatAFitWouldFind() throws IOException {
        List<WeightSource> files = List.of(source(file(key -> key), ""));
        ImageSteps none = new ImageSteps(null, null, null, 0);
        Graph five = Internals.graph(ONE.withClasses(5));
        assertThat(new WeightImport(five, files, List.of(), none, "none")
                        .model(new Configuration())
                        .weights())
                .isEqualTo(theirs);
        Map.of(
                        new WeightImport(five, files, List.of(), none, null),
                        "must be told the scaling",
                        new WeightImport(five, files, List.of(), none, "imagenet"),
                        "does not suit the input 'x'",
                        new WeightImport(Internals.graph(ONE), files, List.of(), none, "none"),
                        "must be told the classes",
                        new WeightImport(five, files, List.of("a", "b"), none, "none"),
                        "yields [5] for 2 classes",
                        new WeightImport(five, List.of(source(files.get(0).path(), "", "fc")), List.of(), none, "none"),
                        "no file is for fc.weight, fc.bias")
                .forEach((asked, message) -> assertThatThrownBy(() -> asked.model(new Configuration()))
                        .hasMessageContaining(message));
    }
}
