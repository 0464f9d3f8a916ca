/**
 * Images as files and as raw bytes, turned into uint8 planes with the values that Pillow and torchvision give. All of it
 * is thread-safe, and needs no display and no temporary file.
 */
package io.ringfire.internal.datasets.image;
