package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spark's default settings on {@link Hosts}, which share no temporary folder, and whose executors are another user's. */
@Tag("cluster")
@Tag("long")
@Tag("alone")
class HostsTest {
    @TempDir
    static Path root;

    private static Hosts hosts;
    private static List<Object> training;

    @BeforeAll
    static void start() throws Exception {
        hosts = new Hosts(root, 2);
        training = List.of(
                "train",
                "--data",
                Samples.cifarFile(root.resolve("data.bin"), 45),
                "--model",
                Files.writeString(root.resolve("net.json"), Samples.smooth().toJson()),
                "--batch-size",
                17,
                "--workers",
                2);
        Command.ringfire(
                        training,
                        "--epochs",
                        2,
                        "--conf",
                        "spark.ringfire.cpu.threads=1",
                        "--out",
                        root.resolve("want"))
                .run()
                .json();
    }

    @AfterAll
    static void stop() {
        if (hosts != null) {
            hosts.close();
        }
    }

    private static String assertTrainsToTheSameBits(String name, String... settings) throws Exception {
        Command.Result result = hosts.submit(
                        Stream.of(settings)
                                .map(setting -> List.of("--conf", setting))
                                .toList(),
                        Build.JAR,
                        training,
                        "--epochs",
                        2,
                        "--out",
                        hosts.local().resolve(name))
                .run();
        assertThat(result.json().get("workers").asInt()).isEqualTo(2);
        assertThat(hosts.disk(0).resolve(name + "/model.safetensors"))
                .hasSameBinaryContentAs(root.resolve("want/model.safetensors"));
        assertThat(hosts.disk(0).resolve(name + "/checkpoints/step-000000006")).isDirectory();
        assertThat(hosts.disk(1).resolve(name)).doesNotExist();
        assertThat(hosts.disk(2).resolve(name)).doesNotExist();
        assertNothingIsLeft();
        return result.err();
    }

    private static void assertNothingIsLeft() throws Exception {
        Await.until(
                "the temporary files are gone",
                Duration.ofSeconds(30),
                () -> hosts.leftovers().isEmpty());
    }

    @Test
    void itTrainsWithNoSharedFolder() throws Exception {
        assertThat(assertTrainsToTheSameBits("default")).contains("through the driver", "computes on one thread");
    }

    @Test
    void itTrainsWhereTheExecutorsUserCannotWrite() throws Exception {
        assertThat(assertTrainsToTheSameBits("user", "spark.ringfire.stagingDir=" + root.resolve("staging")))
                .contains("as user nobody, cannot write");
        assertThat(root.resolve("staging"))
                .satisfiesAnyOf(
                        folder -> assertThat(folder).doesNotExist(),
                        folder -> assertThat(folder).isEmptyDirectory());
    }

    @Test
    void itTrainsUnderDynamicAllocationFromNoExecutors() throws Exception {
        assertTrainsToTheSameBits("dynamic", "spark.dynamicAllocation.enabled=true");
    }

    @Test
    void doctorAsksTheExecutorsAboutStaging() throws Exception {
        Command.Result result = hosts.submit(
                        "--conf", "spark.ringfire.stagingDir=" + hosts.local().resolve("mine"), Build.JAR, "doctor")
                .run();
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.out() + result.err())
                .containsPattern("through the driver, since the executor on .*cannot write");
    }

    @Test
    void stagedRowsArePrivateAndGoWithAKilledDriver() throws Exception {
        Command driver = hosts.submit(
                        Build.JAR,
                        training,
                        "--epochs",
                        100_000,
                        "--out",
                        hosts.local().resolve("killed"))
                .start();
        Await.until(
                "it trains",
                Duration.ofMinutes(3),
                () -> !driver.process().isAlive() || driver.errSoFar().contains("Epoch 1/"));
        assertThat(hosts.leftovers().stream()
                        .filter(name -> name.contains("staging"))
                        .map(Path::of))
                .singleElement()
                .satisfies(folder -> {
                    assertThat(folder).hasParent(hosts.disk(0));
                    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder)))
                            .isEqualTo("rwx------");
                });
        driver.process().destroyForcibly();
        assertNothingIsLeft();
        driver.finish();
    }

    @Test
    void aFullStagingDiskIsNamed() throws Exception {
        Path small = Files.createDirectory(root.resolve("small"));
        Hosts.succeed("mount", "-t", "tmpfs", "-o", "size=32k", "tmpfs", small);
        try {
            Command.Result result = hosts.submit("--conf", "spark.ringfire.stagingDir=" + small, Build.JAR, training)
                    .run();
            assertThat(result.status()).as(result.err()).isNotZero();
            assertThat(result.err())
                    .containsPattern("ringfire: .*" + small + ".*its disk or quota is full.*spark.ringfire.stagingDir")
                    .doesNotContain("FSError");
            assertThat(small).isEmptyDirectory();
        } finally {
            Hosts.succeed("umount", "--lazy", small);
        }
    }

    @Test
    void aWorkerThatCannotLoadOneDnnIsReportedOnTheDriver() throws Exception {
        Command.Result result = hosts.submit(
                        "--conf",
                        "spark.executor.extraJavaOptions=-Djna.nounpack=true",
                        Build.JAR,
                        training,
                        "--epochs",
                        1)
                .run();
        assertThat(result.json().get("steps").asInt()).isEqualTo(3);
        assertThat(result.err()).contains("oneDNN cannot load");
    }

    @Test
    void aBlockedPortNamesTheSetting() throws Exception {
        String rule = " to 10.77.0.3 ipproto tcp dport 21000-21009 blackhole";
        Hosts.ip(hosts.namespace(1), "rule add" + rule);
        try {
            Command.Result result = hosts.submit(
                            "--conf",
                            "spark.ringfire.ports=21000-21009",
                            "--conf",
                            "spark.ringfire.timeout=8s",
                            "--conf",
                            "spark.ringfire.maxRetries=1",
                            Build.JAR,
                            training,
                            "--out",
                            hosts.local().resolve("blocked"))
                    .run();
            assertThat(result.status()).as(result.err()).isEqualTo(1);
            assertThat(result.err()).contains("spark.ringfire.ports", "10.77.0.3");
        } finally {
            Hosts.ip(hosts.namespace(1), "rule delete" + rule);
        }
    }
}
