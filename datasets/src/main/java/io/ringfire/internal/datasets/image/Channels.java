package io.ringfire.internal.datasets.image;

/** What an image is converted to. Alpha is dropped, not blended. */
public enum Channels {
    /** Pillow's mode "L": ITU-R 601 luma. */
    GREY(1),
    RGB(3);

    private final int count;

    Channels(int count) {
        this.count = count;
    }

    public int count() {
        return count;
    }
}
