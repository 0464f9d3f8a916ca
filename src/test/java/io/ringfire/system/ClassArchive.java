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
    private ClassArchive() {}

    /**
     * For a JVM whose class path starts with {@link Build#CLASS_PATH}. The first call after a build makes the archive.
     * There is none outside Maven, or on a JDK that has no archive of its own to add to.
     */
    static synchronized List<String> options() {
        String name = System.getProperty("ringfire.classArchive");
        if (name == null || !System.getProperty("java.vm.info").contains("sharing")) {
            return List.of();
        }
        Path file = Path.of(name);
        try (FileChannel lock = FileChannel.open(Path.of(name + ".lock"), CREATE, WRITE)) {
            lock.lock(); // Against the other test JVM, until the channel closes.
            if (!Files.exists(file)
                    || Files.getLastModifiedTime(file).compareTo(Files.getLastModifiedTime(Build.JAR)) < 0) {
                make(file);
            }
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException("cannot make " + file, e);
        }
        return List.of("-XX:SharedArchiveFile=" + file);
    }

    private static void make(Path file) throws IOException, InterruptedException {
        Path draft = Path.of(file + ".draft");
        List<String> options = List.of("-XX:TieredStopAtLevel=1", "-XX:ArchiveClassesAtExit=" + draft);
        Command.Result result =
                Command.jar(options, "train", "--workers", 2, "--epochs", 1).run();
        assertThat(result.status()).as(result.err()).isZero();
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
