package io.ringfire.internal.data;

import io.ringfire.internal.datasets.Column;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a label column's values into stored ones. */
sealed interface LabelPacker extends Serializable permits LabelCodec, NumberLabels, ClassSetLabels, MaskLabels {
    Column column(String name);

    /** Empty for numbers to predict. */
    List<String> classes();

    /** Appends a label, or throws an {@link InvalidRowException}. */
    void pack(@Nullable Object label, ByteBuffer target);
}
