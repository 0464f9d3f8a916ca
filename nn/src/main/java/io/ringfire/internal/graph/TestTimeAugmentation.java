package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * Test-time augmentation: the views of an image over which a network's first output is averaged.
 *
 * @param mirror whether each view also counts mirrored
 * @param shift if above 0, half the weight goes to the image moved that many pixels along its diagonal, both ways
 */
public record TestTimeAugmentation(boolean mirror, int shift) implements Serializable {
    public static final TestTimeAugmentation NONE = new TestTimeAugmentation(false, 0);

    /** Point (h, w) shows the image's (h + shift, w + shift), reflected at the borders; mirroring comes after that. */
    public record Look(int shift, boolean mirrored, double weight) {}

    public TestTimeAugmentation {
        require(shift >= 0, "test-time augmentation needs a shift of 0 or more, not %d", shift);
    }

    /** The image as it is comes first. The weights add up to 1. */
    public List<Look> looks() {
        List<Look> looks = new ArrayList<>();
        for (int by : shift == 0 ? List.of(0) : List.of(0, -shift, shift)) {
            double weight = shift == 0 ? 1 : by == 0 ? 0.5 : 0.25;
            looks.add(new Look(by, false, mirror ? weight / 2 : weight));
            if (mirror) {
                looks.add(new Look(by, true, weight / 2));
            }
        }
        return looks;
    }

    void requireFit(List<Shape> inputs) {
        List<Shape> images = inputs.stream().filter(shape -> shape.rank() == 3).toList();
        require(
                equals(NONE) || !images.isEmpty(),
                "test-time augmentation needs an input of [channels, height, width], not %s",
                inputs);
        images.forEach(image -> require(
                shift < Math.min(image.height(), image.width()),
                "a test-time shift of %d is too much for images of %s",
                shift,
                image));
    }
}
