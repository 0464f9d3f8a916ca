package io.ringfire.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.data.ImageSteps;
import io.ringfire.internal.datasets.Resize;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.training.FitOptions;
import io.ringfire.internal.training.WeightSource;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.ParameterGroup;
import io.ringfire.nn.Recipe;
import io.ringfire.nn.Schedule;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

/** Flags mean what the API's calls do. */
class LearningOptionsTest {
    private static final class Flags {
        @Mixin
        LabelledData data = new LabelledData();

        @Mixin
        StartOptions start = new StartOptions();

        @Mixin
        LearningOptions options = new LearningOptions();

        static Flags of(String line) {
            return CommandLine.populateCommand(new Flags(), line.split(" +", -1));
        }

        FitOptions.Learning learning() {
            return options.learning(
                    data,
                    data.imageSteps(options.cropSize()),
                    start.point(),
                    new Configuration(),
                    Internals.graph(Networks.lenet()));
        }
    }

    private static FitOptions.Learning learning(String line) {
        return Flags.of(line).learning();
    }

    @Test
    void optimizersAndSchedules() {
        assertThat(learning(
                                "--optimizer adam --amsgrad --betas 0.8,0.9 --epsilon 1e-6 --weight-decay 1e-4"
                                        + " --parameter-group @batch-norms:decay=0 --parameter-group layer4,fc:rate=10:decay=0.5")
                        .optimizer())
                .isEqualTo(Optimizer.adam()
                        .withAmsgrad(true)
                        .withBetas(0.8, 0.9)
                        .withEpsilon(1e-6)
                        .withWeightDecay(1e-4)
                        .withGroup(ParameterGroup.batchNorms().withWeightDecay(0))
                        .withGroup(ParameterGroup.named("layer4", "fc")
                                .withRateFactor(10)
                                .withWeightDecay(0.5)));
        assertThat(learning("--recipe one-cycle --momentum 0").optimizer())
                .isEqualTo(Optimizer.sgd().withWeightDecay(5e-4));
        Map.of(
                        "cosine",
                        Schedule.cosine(),
                        "one-cycle:0.3",
                        Schedule.oneCycle(0.3),
                        "epochs:100,200",
                        Schedule.milestonesInEpochs(0.1, 100, 200),
                        "steps:7:0.5",
                        Schedule.milestonesInSteps(0.5, 7),
                        "inverse-time:1e4",
                        Schedule.inverseTime(1e4))
                .forEach((text, schedule) ->
                        assertThat(learning("--schedule " + text).schedule()).isEqualTo(schedule));
    }

    @Test
    void imageNetAndWeightFiles() {
        Flags flags = Flags.of(
                "--imagenet --no-flip --weights w --skip-weights fc --rename-weights module= --weights-into a --weights-into b");
        assertThat(flags.data.imageSteps(null))
                .isEqualTo(new ImageSteps(Shape.of(3, 256, 256), Resize.CROP, null, 224));
        assertThat(flags.learning().augmentation())
                .isEqualTo(Augmentation.none().withResizedCrop(0.08));
        assertThat(flags.learning().scaling()).isEqualTo("imagenet");
        assertThat(flags.start.point().files())
                .isEqualTo(Stream.of("a", "b")
                        .map(block -> new WeightSource(
                                "w", List.of(new WeightSource.Rename("module", "")), List.of("fc"), block))
                        .toList());
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            --schedule epochs                      | --schedule must be constant
            --schedule steps:1,x                   | '1,x' is no list of whole numbers
            --schedule inverse-time:1:2            | its form is inverse-time:STEPS
            --parameter-group fc                   | it needs one or more of rate=X, decay=X
            --parameter-group fc:rate=fast         | 'fast' is no number
            --optimizer adam --momentum 0.9        | momentum is a setting of SGD
            --amsgrad                              | settings of Adam
            --loss huber                           | --loss needs --task regression
            --task regression --huber-delta 2      | --huber-delta needs --loss huber
            --task regression --top-k 5            | do not suit a regression
            --task ranking                         | --task must be one of
            --new-head                             | a new head needs initial weights
            --weights a --weights b                | once for each --weights-into
            --weights a --initial-model b          | not from both
            """)
    void aFlagThatCannotApplyIsRefused(String line, String message) {
        assertThatThrownBy(() -> learning(line))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(message);
    }

    @Test
    void thePartsOfTheFastRecipe() {
        FitOptions.Learning asked = learning("--summed-loss --alternating-flip --crop-padding 2"
                + " --parameter-group @filters:muon=0.6 --parameter-group @whitening-biases:epochs=3");
        assertThat(asked.optimizer())
                .isEqualTo(Recipe.plain()
                        .optimizer()
                        .withSummedLoss(true)
                        .withGroup(ParameterGroup.filters().withMuon(0.6))
                        .withGroup(ParameterGroup.whiteningBiases().withEpochs(3)));
        assertThat(asked.augmentation()).isEqualTo(Recipe.fast().augmentation());
        assertThat(learning("--recipe fast").augmentation()).isEqualTo(asked.augmentation());
        assertThat(learning("--recipe fast").loss().labelSmoothing()).isEqualTo(0.2);
        assertThat(learning("--recipe fast --label-smoothing 0").loss().labelSmoothing())
                .isZero();
        assertThat(learning("--recipe fast --no-flip").augmentation())
                .isEqualTo(Augmentation.none().withCrop(2));
        assertThat(learning("--recipe fast --no-alternating-flip").augmentation())
                .isEqualTo(Augmentation.none().withCrop(2).withFlip(true));
    }
}
