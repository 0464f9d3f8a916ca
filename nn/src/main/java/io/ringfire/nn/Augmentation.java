package io.ringfire.nn;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.common.MayBeAbsent;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Random changes to each training image, made on the device as a batch is gathered. What happens to a row depends only
 * on the seed, the epoch and the row. Immutable: each {@code with} method returns a changed copy.
 */
public final class Augmentation implements Serializable {
    private static final long serialVersionUID = 1L;

    private record Settings(
            int cropPadding,
            boolean flip,
            int cutout,
            @MayBeAbsent double resizedCrop,
            @MayBeAbsent(otherwise = "false") boolean alternating)
            implements Serializable {
        Settings {
            alternating &= flip;
            BadInputException.require(
                    resizedCrop >= 0 && resizedCrop <= 1,
                    "a resized crop's least area must be from 0 to 1, not %s",
                    resizedCrop);
            BadInputException.require(cropPadding >= 0, "the crop's padding must be 0 or more, not %d", cropPadding);
            BadInputException.require(cutout >= 0, "the cutout's size must be 0 or more, not %d", cutout);
        }
    }

    private final Settings settings;

    private Augmentation(Settings settings) {
        this.settings = settings;
    }

    public static Augmentation none() {
        return new Augmentation(new Settings(0, false, 0, 0, false));
    }

    /** Pads each side by reflection with that many pixels, and crops back to the image's size at a random place. */
    public Augmentation withCrop(int padding) {
        return new Augmentation(new Settings(padding, flip(), cutout(), resizedCrop(), alternatingFlip()));
    }

    /** Mirrors half the images, left to right. */
    public Augmentation withFlip(boolean flip) {
        return new Augmentation(new Settings(cropPadding(), flip, cutout(), resizedCrop(), alternatingFlip()));
    }

    /**
     * Mirrors each image in every other epoch, half of them in the first, and not by chance each time. True turns flips on.
     *
     * <p><b>Experimental:</b> made for the speednet benchmark. It stays in the API, but is tested on little else.
     */
    public Augmentation withAlternatingFlip(boolean alternating) {
        return new Augmentation(
                new Settings(cropPadding(), flip() || alternating, cutout(), resizedCrop(), alternating));
    }

    /** Sets a square of that side, wholly inside the image, to zero after standardising. */
    public Augmentation withCutout(int size) {
        return new Augmentation(new Settings(cropPadding(), flip(), size, resizedCrop(), alternatingFlip()));
    }

    /**
     * Before the other changes, takes a random box, of at least this share of the image's area and with sides from 3:4 to
     * 4:3, and resizes it to the network's input: torchvision's {@code RandomResizedCrop}, whose share is 0.08. 0 is off.
     */
    public Augmentation withResizedCrop(double leastArea) {
        return new Augmentation(new Settings(cropPadding(), flip(), cutout(), leastArea, alternatingFlip()));
    }

    public double resizedCrop() {
        return settings.resizedCrop();
    }

    public int cropPadding() {
        return settings.cropPadding();
    }

    public boolean flip() {
        return settings.flip();
    }

    public boolean alternatingFlip() {
        return settings.alternating();
    }

    public int cutout() {
        return settings.cutout();
    }

    public static Augmentation fromJson(String json) {
        return new Augmentation(Json.read(json, Settings.class, "the augmentation"));
    }

    public String toJson() {
        return Json.write(settings);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Augmentation augmentation && settings.equals(augmentation.settings);
    }

    @Override
    public int hashCode() {
        return settings.hashCode();
    }

    @Override
    public String toString() {
        return toJson();
    }
}
