package io.ringfire.internal.common;

import java.io.File;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A small process that removes a local folder if this JVM dies first, as no shutdown hook can after a kill. */
public final class RemovalWatcher implements AutoCloseable {
    /** Its input ends with the JVM. The pause lets others that write there notice the death. */
    private static final String SCRIPT = "trap '' HUP INT TERM; read -r _; sleep 1; rm -rf -- \"$0\"";

    private final @Nullable Process process;

    /** On a host with no shell it does nothing. */
    public RemovalWatcher(String folder) throws IOException {
        process = new File("/bin/sh").canExecute() ? new ProcessBuilder("/bin/sh", "-c", SCRIPT, folder).start() : null;
    }

    /** Ends the watch, and leaves the folder as it is. */
    @Override
    public void close() {
        if (process != null) {
            process.destroyForcibly();
        }
    }
}
