package io.ringfire.internal.compat;

import java.util.Optional;

/**
 * Says so if the JVM is too old. The classes in this source folder are compiled for Java 11, because Spark or the launcher
 * loads them whether or not the JVM can load the rest.
 */
public final class JavaVersion {
    private static final int NEEDED = 17;

    private JavaVersion() {}

    public static Optional<String> problem() {
        int found = Runtime.version().feature();
        return found >= NEEDED
                ? Optional.empty()
                : Optional.of("Ringfire needs Java " + NEEDED + " or later, but this is Java " + found
                        + "; set JAVA_HOME for the driver and the executors");
    }
}
