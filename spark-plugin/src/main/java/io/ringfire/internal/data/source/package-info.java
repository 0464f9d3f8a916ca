/** The data source "ringfire": Ringfire folders, Arrow files, CIFAR files and folders of images, as DataFrames. */
package io.ringfire.internal.data.source;
