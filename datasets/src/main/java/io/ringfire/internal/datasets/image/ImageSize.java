package io.ringfire.internal.datasets.image;

/** The size of an image once it is upright, and whether it is stored as grey. */
public record ImageSize(int height, int width, boolean grey) {}
