package io.ringfire.internal.cli;

import io.ringfire.internal.common.Json;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Writes messages and a progress bar to standard error, and the result to standard output. */
final class Console {
    /** The launcher sets it, since Java cannot tell whether standard error alone is a terminal. */
    private static final boolean TERMINAL = Boolean.getBoolean("ringfire.terminal");

    private static final long TERMINAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long LOG_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int BAR_WIDTH = 20;
    private static final String CLEAR_LINE = "\r\033[K";

    private static String bar = "";
    private static long shownAt = System.nanoTime() - LOG_NANOS;

    private Console() {}

    static synchronized void say(String line) {
        System.err.print((bar.isEmpty() ? "" : CLEAR_LINE) + line + "\n" + bar);
        System.err.flush();
    }

    /** Redraws the bar on a terminal; elsewhere, prints it as a line now and then. */
    static synchronized void progress(double fraction, Supplier<String> text) {
        long now = System.nanoTime();
        if (now - shownAt < (TERMINAL ? TERMINAL_NANOS : LOG_NANOS)) {
            return;
        }
        shownAt = now;
        int filled = (int) (BAR_WIDTH * Math.min(1, fraction));
        String line = "[" + "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled) + "] " + text.get();
        bar = TERMINAL ? line : "";
        System.err.print(TERMINAL ? CLEAR_LINE + line : line + "\n");
        System.err.flush();
    }

    static synchronized void endProgress() {
        System.err.print(bar.isEmpty() ? "" : CLEAR_LINE);
        bar = "";
    }

    static int result(Map<String, ?> fields) {
        endProgress();
        System.out.println(Json.write(fields));
        return 0;
    }
}
