package io.ringfire.internal.datasets;

import java.util.Locale;

/** What happens to an image that is not of the size that a network takes. */
public enum Resize {
    /** It is refused. */
    NONE,
    /** Each side is scaled on its own. */
    STRETCH,
    /** It is scaled until it covers the size, and its centre is kept. */
    CROP;

    /** The name that params, flags and the manifest use. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
