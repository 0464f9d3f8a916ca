package io.ringfire.internal.datasets.image;

/** The size of an image once it is upright, whether it is stored as grey, and whether that has 16 bits. */
public record ImageSize(int height, int width, boolean grey, boolean deep) {
    public ImageSize(int height, int width, boolean grey) {
        this(height, width, grey, false);
    }
}
