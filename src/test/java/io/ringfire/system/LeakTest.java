package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.cpu.CpuBackends;
import io.ringfire.internal.weights.Weights;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.TrainingException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A notebook's life: many fits in one session, with two executor JVMs of two slots. */
@Tag("cluster")
@Tag("alone")
@Tag("long")
class LeakTest {
    /** Pools of Spark's, Hadoop's and the JDK's own, which grow and shrink by themselves. */
    private static final Pattern ELASTIC = Pattern.compile(
            "(Executor task launch|block-manager-|task-result-getter|dispatcher-|rpc-|shuffle-|map-output-|broadcast-exchange|ForkJoinPool|process reaper"
                    + "|files-|netty-rpc|Task reaper|task-abort|element-tracking|spark-listener|test-|junit-|globalEventExecutor|Keep-Alive"
                    + "|dag-scheduler-message|worker-register-|appclient-|MasterUI|WorkerUI|JNA Cleaner).*");

    @TempDir
    Path scratch;

    private SparkSession spark;

    @Test
    void fitFiftyLeavesWhatFitTenDid() throws Exception {
        try (SparkSession session =
                Sessions.executors(2).master("local-cluster[2,2,1024]").getOrCreate()) {
            spark = session;
            fitTen();
            Map<String, String> early = settledCensus();
            for (int round = 1; round < 5; round++) {
                fitTen();
            }
            Map<String, String> late = settledCensus();
            System.out.println("After 50 fits: " + late);
            assertThat(late).hasSize(3).isEqualTo(early);
            assertThat(late.values())
                    .allSatisfy(census ->
                            assertThat(census).doesNotContain("ringfire").endsWith(" 0 native bytes"));
        }
    }

    /** Five alone, two at once, one that diverges, and two that are cancelled. */
    private void fitTen() throws Exception {
        Dataset<Row> rows = Samples.images(spark, 40);
        Supplier<NetworkClassifier> classifier =
                () -> Samples.classifier().setNumWorkers(2).setCheckpointDir(scratch.toString());
        Weights alone = Samples.weights(classifier.get().fit(rows), scratch);
        for (int workers = 1; workers <= 4; workers++) {
            classifier.get().setNumWorkers(workers).fit(rows);
        }
        Fitting first = new Fitting(classifier.get(), rows);
        Fitting second = new Fitting(classifier.get(), rows);
        assertThat(Samples.weights(first.result.get(), scratch))
                .isEqualTo(alone)
                .isEqualTo(Samples.weights(second.result.get(), scratch));
        assertThatThrownBy(() -> classifier.get().setLearningRate(1e30).fit(rows))
                .isInstanceOf(TrainingException.class);

        cancel(classifier.get(), rows, fitting -> spark.sparkContext().cancelJobGroup(fitting.group));
        cancel(classifier.get(), rows, fitting -> fitting.thread.interrupt());
    }

    private void cancel(NetworkClassifier classifier, Dataset<Row> rows, Consumer<Fitting> how) throws Exception {
        Log log = Log.fromNow();
        Fitting fitting = new Fitting(classifier.setMaxIter(1_000_000), rows);
        Await.until("it trains", Duration.ofMinutes(2), () -> log.text().contains("/1000000: "));
        long begin = System.nanoTime();
        how.accept(fitting);
        assertThatThrownBy(() -> fitting.result.get(5, TimeUnit.SECONDS))
                .hasCauseInstanceOf(CancellationException.class);
        Await.until(
                "executors have let go",
                Duration.ofSeconds(5).minusNanos(System.nanoTime() - begin),
                () -> census().values().stream()
                        .allMatch(census -> !census.contains("ringfire") && census.endsWith(" 0 native bytes")));
    }

    private final class Fitting {
        final String group = UUID.randomUUID().toString();
        final java.util.concurrent.FutureTask<NetworkClassificationModel> result;
        final Thread thread;

        Fitting(NetworkClassifier classifier, Dataset<Row> rows) {
            result = new java.util.concurrent.FutureTask<>(() -> {
                spark.sparkContext().setJobGroup(group, "a fit", true);
                return classifier.fit(rows);
            });
            thread = new Thread(result, "test-fit");
            thread.start();
        }
    }

    /** Spark dials between executors only when it first needs to, so this makes it need to before counting. */
    private Map<String, String> settledCensus() throws Exception {
        JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(IntStream.range(0, 64).boxed().toList(), 16)
                .repartition(16)
                .count();
        AtomicReference<Map<String, String>> last = new AtomicReference<>(Map.of());
        Await.until(
                "the counts are steady",
                Duration.ofSeconds(30),
                () -> last.getAndSet(census()).equals(last.get()));
        return last.get();
    }

    /** Of the driver and each executor. */
    private Map<String, String> census() throws IOException {
        Map<String, String> all = new TreeMap<>(Map.of("driver", describeJvm()));
        JavaRDD<Integer> slots = ScalaInterop.asBarrier(
                JavaSparkContext.fromSparkContext(spark.sparkContext()).parallelize(List.of(0, 1, 2, 3), 4));
        slots.map(slot -> new String[] {SparkEnv.get().executorId(), describeJvm()})
                .collect()
                .forEach(pair -> all.put(pair[0], pair[1]));
        return all;
    }

    private static synchronized String describeJvm() throws IOException {
        Map<String, Long> threads = Thread.getAllStackTraces().keySet().stream()
                .map(thread -> thread.getName().replaceAll("\\d+", "N"))
                .filter(name -> !ELASTIC.matcher(name).matches())
                .collect(Collectors.groupingBy(name -> name, TreeMap::new, Collectors.counting()));
        String[] descriptors = new File("/proc/self/fd").list();
        return threads + ", " + descriptors.length + " descriptors, " + CpuBackends.liveNativeBytes() + " native bytes";
    }
}
