package io.ringfire.internal.train.data;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.CounterRandom;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.planner.layout.StepInputs;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Chooses the box of a stored image that becomes the network's input, if that is not the whole image. */
public record ImageCrops(GatherStep.Source stored, int height, int width) {
    private static final int TRIES = 10;
    private static final double WIDEST = 4.0 / 3;

    /** A slot has one box for all its images, so they must be of one size. */
    public static Optional<ImageCrops> of(Graph graph, Function<String, Shape> storedShape, boolean resizedCrop) {
        Set<ImageCrops> imageCrops = new HashSet<>();
        boolean differs = false;
        for (String input : graph.inputs()) {
            Shape wanted = graph.shape(input);
            Shape stored = storedShape.apply(input);
            require(
                    stored.equals(wanted)
                            || (stored.rank() == 3
                                    && wanted.rank() == 3
                                    && stored.channels() == wanted.channels()
                                    && stored.height() >= wanted.height()
                                    && stored.width() >= wanted.width()),
                    "the network's input '%s' has shape %s, which cannot be cut from the data's %s",
                    input,
                    wanted,
                    stored);
            differs |= !stored.equals(wanted);
            if (wanted.rank() == 3) {
                imageCrops.add(new ImageCrops(
                        new GatherStep.Source(stored.height(), stored.width()), wanted.height(), wanted.width()));
            }
        }
        if (!differs && !resizedCrop) {
            return Optional.empty();
        }
        require(imageCrops.size() <= 1, "cropping needs images of one size in all of the inputs %s", graph.inputs());
        return imageCrops.stream().findFirst();
    }

    /** Takes the middle, unscaled, as torchvision's {@code CenterCrop} does. */
    void centre(StepInputs stepInputs, int slot) {
        centred(stepInputs, slot, height, width);
    }

    /** Draws a box as torchvision's {@code RandomResizedCrop} does. */
    public void draw(StepInputs stepInputs, int slot, double leastArea, CounterRandom random) {
        for (int attempt = 0; attempt < TRIES; attempt++) {
            CounterRandom draws = random.fork(attempt);
            double area = (leastArea + (1 - leastArea) * draws.uniform(0)) * stored.height() * stored.width();
            double ratio = StrictMath.pow(WIDEST, 2 * draws.uniform(1) - 1);
            int boxHeight = (int) Math.rint(Math.sqrt(area / ratio));
            int boxWidth = (int) Math.rint(Math.sqrt(area * ratio));
            if (boxHeight >= 1 && boxHeight <= stored.height() && boxWidth >= 1 && boxWidth <= stored.width()) {
                int top = draws.below(2, stored.height() - boxHeight + 1);
                box(stepInputs, slot, top, draws.below(3, stored.width() - boxWidth + 1), boxHeight, boxWidth);
                return;
            }
        }
        centred(
                stepInputs,
                slot,
                Math.min(stored.height(), (int) Math.rint(stored.width() * WIDEST)),
                Math.min(stored.width(), (int) Math.rint(stored.height() * WIDEST)));
    }

    private void centred(StepInputs stepInputs, int slot, int boxHeight, int boxWidth) {
        int top = (int) Math.rint((stored.height() - boxHeight) / 2.0);
        box(stepInputs, slot, top, (int) Math.rint((stored.width() - boxWidth) / 2.0), boxHeight, boxWidth);
    }

    private static void box(StepInputs stepInputs, int slot, int top, int left, int boxHeight, int boxWidth) {
        stepInputs.pick(slot, GatherStep.BOX_TOP, top);
        stepInputs.pick(slot, GatherStep.BOX_LEFT, left);
        stepInputs.pick(slot, GatherStep.BOX_HEIGHT, boxHeight);
        stepInputs.pick(slot, GatherStep.BOX_WIDTH, boxWidth);
    }
}
