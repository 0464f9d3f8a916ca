package io.ringfire.system;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** The classes of a short fit, stored as the JVM holds them. It saves each JVM that a test starts some seconds. */
final class ClassArchive {
    private static final Path FILE = Build.ROOT.resolve("src/test/target/classes.jsa");

    private ClassArchive() {}

    /** For a JVM whose class path starts with {@link Build#CLASS_PATH}. The first call after a build makes the archive. */
    static synchronized String option() {
        try (FileChannel lock = FileChannel.open(FILE.resolveSibling("classes.lock"), CREATE, WRITE)) {
            lock.lock(); // Against the other test JVM, until the channel closes.
            if (!Files.exists(FILE)
                    || Files.getLastModifiedTime(FILE).compareTo(Files.getLastModifiedTime(Build.JAR)) < 0) {
                make();
            }
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException("cannot make " + FILE, e);
        }
        return "-XX:SharedArchiveFile=" + FILE;
    }

    private static void make() throws IOException, InterruptedException {
        Path draft = FILE.resolveSibling("classes.draft");
        Command.Result result = Command.jar(
                        List.of("-XX:TieredStopAtLevel=1", "-XX:ArchiveClassesAtExit=" + draft),
                        "train",
                        "--workers",
                        2,
                        "--epochs",
                        1)
                .run();
        assertThat(result.status()).as(result.err()).isZero();
        Files.move(draft, FILE, StandardCopyOption.ATOMIC_MOVE);
    }
}
