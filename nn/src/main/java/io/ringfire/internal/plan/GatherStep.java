package io.ringfire.internal.plan;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Picks a batch from stored rows, augments and standardises it, and writes it dense and channels-last. A stored row
 * is [channels, height, width] in U8, I32 or F32; {@code rows} may exceed 2^31 bytes.
 *
 * <p>Slot n is described by the {@link #PICK_FIELDS} integers from {@code picks[n * PICK_FIELDS]}. A slot whose row
 * is negative is all zeros, and so are the channels from {@code channels} up. With {@code augment}, point (h, w) reads
 * source row {@code h + SHIFT_Y} and column {@code (FLIP ? width - 1 - w : w) + SHIFT_X}, each reflected once at the
 * borders without repeating the edge, and is zero inside the square of side CUT_SIZE at (CUT_TOP, CUT_LEFT).
 *
 * @param source if given, the height and width of a stored row, which are otherwise the domain's. Before any
 *     augmentation the image is then cut to the slot's box, which lies inside it, and resized to the domain: bilinearly,
 *     with pixels taken at their centres, no smoothing, and nothing read beyond the box. A box of the domain's size is
 *     copied exactly. Without a scaling the rows are a mask of labels, which takes the nearest pixel and has no cutout
 * @param scaling if given, [2, channels]: the value becomes {@code (value - scaling[0, c]) * scaling[1, c]}, in the
 *     scaling's type. Without it values are copied exactly
 */
public record GatherStep(
        String label,
        Domain domain,
        int channels,
        @Nullable Source source,
        Slice rows,
        Slice picks,
        boolean augment,
        @Nullable Slice scaling,
        Slice output)
        implements Step {
    public static final int ROW = 0;
    public static final int SHIFT_Y = 1;
    public static final int SHIFT_X = 2;
    public static final int FLIP = 3;
    public static final int CUT_TOP = 4;
    public static final int CUT_LEFT = 5;
    public static final int CUT_SIZE = 6;

    /** The slot's random bits, for a {@link MaskStep}. */
    public static final int KEY = 7;

    public static final int BOX_TOP = 8;
    public static final int BOX_LEFT = 9;
    public static final int BOX_HEIGHT = 10;
    public static final int BOX_WIDTH = 11;
    public static final int PICK_FIELDS = 12;

    /** The size of the stored images. */
    public record Source(int height, int width) {}

    public GatherStep(
            String label,
            Domain domain,
            int channels,
            Slice rows,
            Slice picks,
            boolean augment,
            @Nullable Slice scaling,
            Slice output) {
        this(label, domain, channels, null, rows, picks, augment, scaling, output);
    }

    /** The height and width of a stored row. */
    public Source stored() {
        return source == null ? new Source(domain.h(), domain.w()) : source;
    }

    @Override
    public List<Slice> reads() {
        return scaling == null ? List.of(rows, picks) : List.of(rows, picks, scaling);
    }

    @Override
    public List<Slice> writes() {
        return List.of(output);
    }
}
