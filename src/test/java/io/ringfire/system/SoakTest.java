package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.weights.Weights;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.TrainingException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Fits on {@link Hosts}, each with one fault at a random moment. {@code bench/soak} runs more of them. */
@Tag("cluster")
@Tag("long")
@Tag("alone")
class SoakTest {
    private static final int TRIALS = Integer.getInteger("ringfire.soak.trials", 5);
    private static final long SEED = Long.getLong("ringfire.soak.seed", 1);
    private static final Duration TRIAL_LIMIT = Duration.ofMinutes(3);

    @Test
    @Timeout(value = 6, unit = TimeUnit.HOURS)
    void eachFitEndsInTheSameBitsOrNamesTheCulprit(@TempDir Path root) throws Exception {
        try (Hosts hosts = new Hosts(root, 2)) {
            Command driver = hosts.on(
                            0,
                            hosts.java(),
                            "-Dringfire.root=" + Build.ROOT,
                            "-cp",
                            System.getProperty("java.class.path"),
                            Driver.class.getName(),
                            TRIALS,
                            SEED,
                            hosts.namespace(1),
                            hosts.namespace(2))
                    .start();
            driver.process().waitFor();
            Command.Result result = driver.finish();
            System.out.print(result.out());
            assertThat(result.status()).as(result.err()).isZero();
            assertThat(result.out().lines().filter(line -> line.startsWith("trial ")))
                    .hasSize(TRIALS);
            Await.until(
                    "the temporary files are gone",
                    Duration.ofSeconds(30),
                    () -> hosts.leftovers().isEmpty());
        }
    }

    enum Fault {
        KILL,
        FREEZE,
        /** Resets every TCP connection between the workers. */
        RESET,
        /** The host's link is down for up to 10 s. */
        CUT,
        /** The host's link is down until the fit ends, so too few workers are left. */
        LOSE_HOST
    }

    /** Runs on host 0. Its arguments are the trials, the seed, and the workers' namespaces. */
    public static final class Driver {
        private static final Path LOCAL = Path.of(System.getProperty("java.io.tmpdir"));
        private final SparkSession spark = SparkSession.builder()
                .master(Hosts.MASTER)
                .config("spark.jars", Build.JAR.toString())
                .config("spark.ui.enabled", false)
                .config("spark.log.level", "WARN")
                .config("spark.ringfire.timeout", "5s")
                .config("spark.ringfire.launchTimeout", "30s")
                // Faults before the launch are Spark's to find, which by default takes it two minutes.
                .config("spark.executor.heartbeatInterval", "2s")
                .config("spark.storage.blockManagerHeartbeatTimeoutMs", "15s")
                .config("spark.network.timeoutInterval", "3s")
                .getOrCreate();

        public static void main(String[] arguments) {
            try {
                new Driver()
                        .soak(
                                Integer.parseInt(arguments[0]),
                                new Random(Long.parseLong(arguments[1])),
                                List.of(arguments[2], arguments[3]));
            } catch (Exception | AssertionError e) {
                e.printStackTrace();
                System.exit(1);
            }
            System.exit(0);
        }

        private Weights fit(String run) {
            NetworkClassificationModel model = Samples.classifier()
                    .setNumWorkers(2)
                    .setMaxIter(40)
                    .setCheckpointDir(LOCAL.resolve("runs").toString())
                    .setRunId(run)
                    .fit(Samples.images(spark, 80));
            try {
                return Samples.weights(model, LOCAL.resolve("models"));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void soak(int trials, Random random, List<String> namespaces) throws Exception {
            Weights want = fit("want");
            List<Fault> faults = new ArrayList<>();
            for (int trial = 1; trial <= trials; trial++) {
                if (faults.isEmpty()) {
                    faults.addAll(List.of(Fault.values()));
                    Collections.shuffle(faults, random);
                }
                Fault fault = faults.remove(0);
                int host = 1 + random.nextInt(2);
                double moment = random.nextDouble();
                int cutMillis = random.nextInt(10_000);
                String namespace = namespaces.get(host - 1);

                awaitExecutors();
                long begin = System.nanoTime();
                assertThat(fit("calm" + trial)).isEqualTo(want);
                long calmNanos = System.nanoTime() - begin;

                String run;
                CompletableFuture<Weights> fit;
                // A fit that ends before its fault is no trial, so another takes its place, and is struck sooner.
                for (long delay = (long) (moment * calmNanos); ; delay = delay * 2 / 3) {
                    String name = "trial" + trial + "-" + delay;
                    run = name;
                    fit = CompletableFuture.supplyAsync(() -> fit(name));
                    TimeUnit.NANOSECONDS.sleep(delay);
                    if (!fit.isDone()) {
                        break;
                    }
                    assertThat(fit.get()).isEqualTo(want);
                }
                begin = System.nanoTime();
                strike(fault, namespace, host, cutMillis);
                String outcome = "the same bits";
                try {
                    assertThat(fit.get(TRIAL_LIMIT.toSeconds(), TimeUnit.SECONDS))
                            .isEqualTo(want);
                } catch (ExecutionException e) {
                    if (fault != Fault.LOSE_HOST) {
                        throw e;
                    }
                    assertThat(e.getCause())
                            .isInstanceOf(TrainingException.class)
                            .hasMessageContaining("10.77.0." + (host + 1));
                    outcome = "named the culprit";
                }
                System.out.printf(
                        "trial %d: %s on host %d at %.0f%%: %s after %.1f s%n",
                        trial, fault, host, 100 * moment, outcome, (System.nanoTime() - begin) / 1e9);
                Hosts.ip(namespace, "link set eth0 up");
                executors(namespace).forEach(executor -> Saboteur.signal("CONT", executor.pid()));
                assertThat(LOCAL.toFile().list()).noneMatch(name -> name.startsWith("ringfire-staging"));
                assertThat(Objects.requireNonNullElse(
                                LOCAL.resolve("runs").resolve(run).toFile().list(), new String[0]))
                        .allMatch(name -> name.matches("run\\.json|step-\\d+"));
            }
            spark.stop();
        }

        /** Until both hosts run tasks again. */
        private void awaitExecutors() throws Exception {
            Await.until(
                    "both executors are there",
                    TRIAL_LIMIT,
                    () -> spark.sparkContext().statusTracker().getExecutorInfos().length == 3);
        }

        private static void strike(Fault fault, String namespace, int host, int cutMillis) throws InterruptedException {
            switch (fault) {
                case KILL -> executors(namespace).forEach(ProcessHandle::destroyForcibly);
                case FREEZE -> executors(namespace).forEach(executor -> Saboteur.signal("STOP", executor.pid()));
                case RESET ->
                    Hosts.succeed(
                            "ip", "netns", "exec", namespace, "ss", "--kill", "--tcp", "dst", "10.77.0." + (4 - host));
                case CUT, LOSE_HOST -> Hosts.ip(namespace, "link set eth0 down");
            }
            if (fault == Fault.CUT) {
                Thread.sleep(cutMillis);
                Hosts.ip(namespace, "link set eth0 up");
            }
        }

        private static List<ProcessHandle> executors(String namespace) {
            return Hosts.processes(namespace).stream()
                    .filter(process -> process.info().commandLine().orElse("").contains("CoarseGrainedExecutorBackend"))
                    .toList();
        }
    }
}
