package io.ringfire.internal.train.data;

import io.ringfire.internal.common.CounterRandom;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.train.run.TrainingSpec;
import io.ringfire.nn.Augmentation;
import java.util.List;
import java.util.Optional;

/** Draws each row's random augmentation and dropout key. All images of one row get the same augmentation. */
public record Augmenter(
        Augmentation augmentation,
        int height,
        int width,
        Optional<ImageCrops> crops,
        CounterRandom random,
        CounterRandom keys) {
    public static Augmenter of(TrainingSpec spec, Optional<ImageCrops> crops) {
        List<Shape> images = spec.graph().imageShapes();
        CounterRandom seeded = new CounterRandom(spec.seed());
        return new Augmenter(
                spec.augmentation(),
                images.stream().mapToInt(Shape::height).min().orElse(1),
                images.stream().mapToInt(Shape::width).min().orElse(1),
                crops,
                seeded.fork("augmentation"),
                seeded.fork("dropout"));
    }

    public void draw(StepInputs stepInputs, int slot, int epoch, long row) {
        CounterRandom draws = random.fork(epoch).fork(row);
        int padding = augmentation.cropPadding();
        int cutout = augmentation.cutout();
        stepInputs.pick(slot, GatherStep.SHIFT_Y, draws.below(0, 2 * padding + 1) - padding);
        stepInputs.pick(slot, GatherStep.SHIFT_X, draws.below(1, 2 * padding + 1) - padding);
        int flip =
                augmentation.alternatingFlip() ? (random.fork(0).fork(row).below(2, 2) + epoch) % 2 : draws.below(2, 2);
        stepInputs.pick(slot, GatherStep.FLIP, augmentation.flip() ? flip : 0);
        stepInputs.pick(slot, GatherStep.CUT_TOP, draws.below(3, height - cutout + 1));
        stepInputs.pick(slot, GatherStep.CUT_LEFT, draws.below(4, width - cutout + 1));
        stepInputs.pick(slot, GatherStep.CUT_SIZE, cutout);
        stepInputs.pick(slot, GatherStep.KEY, (int) keys.fork(epoch).bits(row));
        if (augmentation.resizedCrop() > 0) {
            crops.orElseThrow().draw(stepInputs, slot, augmentation.resizedCrop(), draws.fork(-1));
        }
    }
}
