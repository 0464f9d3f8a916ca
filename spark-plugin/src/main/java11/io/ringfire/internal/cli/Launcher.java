package io.ringfire.internal.cli;

import io.ringfire.internal.compat.JavaVersion;

/** The jar's entry point. It checks the version of Java before {@link Main} is loaded. */
public final class Launcher {
    private Launcher() {}

    public static void main(String[] args) {
        JavaVersion.problem().ifPresent(problem -> {
            System.err.println("ringfire: " + problem);
            System.exit(2);
        });
        Main.main(args);
    }
}
