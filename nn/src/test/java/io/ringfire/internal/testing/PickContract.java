package io.ringfire.internal.testing;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.StepByStep.result;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MaskStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Slice;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The steps that follow a batch's picks: resizing gathers, and dropout's masks. */
public interface PickContract extends BackendUnderTest {
    private static Slice picks(StepByStep steps, int slots) {
        return steps.given("picks", DataType.I32, new double[slots * GatherStep.PICK_FIELDS]);
    }

    /** Sets neighbouring fields of a slot. */
    private static void pick(StepByStep steps, Slice picks, int slot, int firstField, double... values) {
        steps.put(picks.part((long) slot * GatherStep.PICK_FIELDS + firstField, values.length), values);
    }

    /** The expected values are those of PyTorch's {@code interpolate}, and then the box's own. */
    @Test
    default void aBoxIsResizedAsInPyTorchAndOneOfTheRightSizeIsCopied() {
        stepByStep(steps -> {
            double[] image = IntStream.range(0, 30).mapToDouble(i -> i * i % 17).toArray();
            Slice picks = picks(steps, 3);
            pick(steps, picks, 0, GatherStep.BOX_TOP, 1, 2, 2, 3);
            pick(steps, picks, 1, GatherStep.BOX_TOP, 0, 0, 5, 6);
            pick(steps, picks, 2, GatherStep.BOX_TOP, 2, 1, 3, 4);
            Slice output = result("output", DataType.F32, 36);
            steps.check(List.of(new GatherStep(
                    "image",
                    new Domain(3, 3, 4, 1),
                    1,
                    new GatherStep.Source(5, 6),
                    steps.given("rows", DataType.U8, image),
                    picks,
                    false,
                    steps.given("scaling", DataType.F32, 0, 1),
                    output)));
            double[] enlarged = {13, 13, 13.75, 15, 11, 9.4375, 8.3125, 8, 9, 5.875, 2.875, 1};
            double[] reduced = {
                23 / 12.0, 20 / 3.0, 35 / 3.0, 101 / 12.0, 10, 10.75, 3.25, 0.25, 10.25, 11.25, 12.5, 5.5
            };
            assertAgrees("the enlarged box", steps.get(output.part(0, 12)), enlarged, 1e-6);
            assertAgrees("the reduced image", steps.get(output.part(12, 12)), reduced, 1e-6);
            assertThat(steps.get(output.part(24, 12))).containsExactly(16, 9, 4, 1, 4, 9, 16, 8, 13, 13, 15, 2);
        });
    }

    @ParameterizedTest(name = "{0} rows of {1} by {2} to {3} by {4}, augmented {5}")
    @CsvSource({
        "U8, 37, 29, 16, 13, true",
        "F32, 5, 3, 11, 17, true",
        "U8, 64, 80, 56, 56, false",
        "F32, 1, 59049, 1, 40001, false"
    })
    default void randomBoxesAgree(DataType stored, int height, int width, int h, int w, boolean augment) {
        int slots = 4;
        for (Precision precision : precisions()) {
            stepByStep(steps -> {
                Random random = new Random(4);
                Slice picks = picks(steps, slots);
                for (int slot = 0; slot < slots; slot++) {
                    int boxHeight = slot == 1 ? 1 : random.nextInt(height) + 1;
                    int boxWidth = slot == 0 ? width : random.nextInt(width) + 1;
                    pick(steps, picks, slot, GatherStep.ROW, slot == 2 ? -1 : (slot + 1) % 2, 2 - slot, slot - 1);
                    pick(steps, picks, slot, GatherStep.FLIP, slot % 2, slot, 1, 3);
                    int left = random.nextInt(width - boxWidth + 1);
                    pick(steps, picks, slot, GatherStep.BOX_TOP, height - boxHeight, left, boxHeight, boxWidth);
                }
                Domain domain = new Domain(slots, h, w, 4);
                steps.check(List.of(new GatherStep(
                        "image",
                        domain,
                        3,
                        new GatherStep.Source(height, width),
                        steps.given(
                                "rows",
                                stored,
                                random.ints(6L * height * width, 0, 256)
                                        .asDoubleStream()
                                        .toArray()),
                        picks,
                        augment,
                        steps.given("scaling", DataType.F32, 100, 120, 140, 0.01, 0.02, 0.03),
                        result("output", precision.activations(), domain.points()))));
            });
        }
    }

    /** The bits were worked out apart from this code. Saved runs resume with the same masks only while they hold. */
    @Test
    default void aMaskHasTheBitsOfItsDefinition() {
        stepByStep(steps -> {
            Slice picks = picks(steps, 1);
            pick(steps, picks, 0, GatherStep.KEY, -123_456_789);
            Slice mask = result("mask", DataType.U8, 24);
            steps.check(List.of(new MaskStep(
                    "mask", new Domain(1, 2, 3, 4), 3, 0.4, -7, new MaskStep.Numbering(3, 1, 6), picks, mask)));
            assertThat(Arrays.stream(steps.get(mask))
                            .mapToObj(bit -> bit == 0 ? "0" : "1")
                            .collect(joining()))
                    .isEqualTo("101001001100011011001010");
        });
    }

    @ParameterizedTest(name = "[{0}, {1}, {2}, {3}] with {4} real channels, dropping {5}")
    @CsvSource({
        "37, 1, 1, 1032, 1027, 0.5",
        "5, 17, 13, 35, 35, 0.2",
        "2, 1, 20001, 1, 1, 0.9",
        "3, 2, 2, 8, 5, 0",
        "3, 2, 2, 8, 5, 1"
    })
    default void masksAgreeAndEachSaltDropsItsOwnShare(int n, int h, int w, int c, int channels, double dropped) {
        Domain domain = new Domain(n, h, w, c);
        stepByStep(steps -> {
            Slice picks = picks(steps, n);
            for (int slot = 0; slot < n; slot++) {
                pick(steps, picks, slot, GatherStep.KEY, Integer.MAX_VALUE - slot * 100_000_007.0);
            }
            Slice first = result("first", DataType.U8, domain.points());
            Slice second = result("second", DataType.U8, domain.points());
            MaskStep.Numbering numbering = new MaskStep.Numbering(domain.w(), 1, domain.h() * domain.w());
            steps.check(List.of(
                    new MaskStep("first", domain, channels, dropped, 1, numbering, picks, first),
                    new MaskStep("second", domain, channels, dropped, Integer.MIN_VALUE, numbering, picks, second)));
            double[] one = steps.get(first);
            double[] other = steps.get(second);
            double real = (double) n * h * w * channels;
            double both = IntStream.range(0, one.length)
                    .mapToDouble(i -> one[i] * other[i])
                    .sum();
            assertThat(Arrays.stream(one).sum() / real).isCloseTo(1 - dropped, within(0.01));
            assertThat(both / real).isCloseTo((1 - dropped) * (1 - dropped), within(0.01));
        });
    }
}
