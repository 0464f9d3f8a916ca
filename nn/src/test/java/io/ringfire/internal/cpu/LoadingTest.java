package io.ringfire.internal.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.train.Trainer;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.nn.Networks;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loading happens once in a JVM, so each case starts its own. */
class LoadingTest {
    private static final String WARNING = "oneDNN cannot load";

    @TempDir
    Path folder;

    /** Trains on two backends in turn, and prints what they are and how many threads the first uses. */
    static final class Child {
        private Child() {}

        public static void main(String[] arguments) {
            // Any OpenMP thread would inherit this name.
            Thread trainer = new Thread(Child::train, "trainer");
            trainer.start();
        }

        private static void train() {
            Experiment experiment = new Experiment(Experiment.graph(Networks.lenet(), 10, 3, 32, 32), 16, 16);
            for (int i = 0; i < 2; i++) {
                try (Backend backend = CpuBackends.open(2);
                        Trainer trainer = experiment.trainer(
                                new RankContext(backend, Precision.FP32, Collectives.ALONE, RankControl.NONE))) {
                    trainer.runSteps(1);
                    System.out.println("trained on " + backend.description());
                    if (i == 0 && backend.kind().equals("cpu")) {
                        System.out.println("with " + systemThreads() + " system threads");
                    }
                }
            }
        }

        private static long systemThreads() {
            return Arrays.stream(new File("/proc/self/task").listFiles())
                    .map(task -> name(task.toPath()))
                    .filter(name -> name.startsWith("trainer") || name.startsWith("ringfire-cpu"))
                    .count();
        }

        private static String name(Path task) {
            try {
                return Files.readString(task.resolve("comm"));
            } catch (IOException endedMeanwhile) {
                return "";
            }
        }
    }

    @Test
    @NeedsOneDnn
    void twoSmallJvmsLoadAtOnceKeepToTheirThreadsAndLeaveNoFiles() throws Exception {
        Path shared = Files.createDirectory(folder.resolve("tmp"));
        Process first = start("first", "-Djava.io.tmpdir=" + shared);
        Process second = start("second", "-Djava.io.tmpdir=" + shared);
        for (String output : List.of(output("first", first), output("second", second))) {
            assertThat(output)
                    .contains("with oneDNN 3.", "on 2 threads", "with 2 system threads")
                    .doesNotContain(WARNING);
        }
        assertThat(shared).isEmptyDirectory();
    }

    @Test
    void anotherPlatformGetsTheReferenceAndOneWarning() throws Exception {
        assertFallsBack(output("other", start("other", "-Dos.arch=riscv64")), "no build of it for");
    }

    @Test
    @NeedsOneDnn
    void aLibraryThatTheSystemRefusesGetsTheReferenceAndOneWarning() throws Exception {
        for (String platform : List.of("linux-x86_64", "linux-arm64")) {
            Path libraries = Files.createDirectories(folder.resolve("org/bytedeco/dnnl/" + platform));
            Files.writeString(libraries.resolve("libdnnl.so.3"), "not a library ".repeat(100));
        }
        assertFallsBack(output("refused", start("refused", "-Djava.io.tmpdir=" + folder)), "invalid ELF header");
    }

    private static void assertFallsBack(String output, String reason) {
        assertThat(output.lines().filter(line -> line.contains("WARN")))
                .singleElement()
                .asString()
                .contains(WARNING, reason);
        assertThat(output.lines().filter(line -> line.startsWith("trained on")))
                .hasSize(2)
                .allSatisfy(line -> assertThat(line).contains("plain Java loops", WARNING, reason));
    }

    private Process start(String name, String option) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:MaxDirectMemorySize=1m",
                option,
                "-cp",
                folder + File.pathSeparator + System.getProperty("java.class.path"),
                Child.class.getName());
        builder.environment().put("OMP_NUM_THREADS", "8");
        return builder.redirectErrorStream(true)
                .redirectOutput(folder.resolve(name).toFile())
                .start();
    }

    private String output(String name, Process process) throws IOException, InterruptedException {
        try {
            assertThat(process.waitFor(5, TimeUnit.MINUTES)).isTrue();
        } finally {
            process.destroyForcibly();
        }
        String output = Files.readString(folder.resolve(name));
        assertThat(output).doesNotContain("Exception in thread");
        assertThat(process.exitValue()).as(output).isZero();
        return output;
    }
}
