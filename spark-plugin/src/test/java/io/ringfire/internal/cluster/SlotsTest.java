package io.ringfire.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.SparkConf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlotsTest {
    @ParameterizedTest
    @CsvSource({
        // device, GPUs of an executor of 8 cores, GPUs of a task, Spark 4; a worker's cores, workers on 3 executors
        "cuda, 1, 1, false, 1, 3",
        "cuda, 2, 1, false, 1, 6",
        "auto, 1, 0.125, false, 8, 3",
        "auto, 1, 0.125, true, 8, 3",
        "cuda, 2, 0.25, false, 8, 3",
        "cuda, 2, 0.25, true, 4, 6",
        "cpu, 1, 0.25, true, 1, 12",
        "auto, 0, 0, true, 1, 24"
    })
    void aWorkerGetsAWholeGpuAndItsCores(
            String device, String executorGpus, String taskGpus, boolean spark4, int cores, int workers) {
        SparkConf conf = new SparkConf(false)
                .setMaster("yarn")
                .set("spark.executor.instances", "3")
                .set(Slots.EXECUTOR_CORES, "8")
                .set(Slots.EXECUTOR_GPUS, executorGpus)
                .set(Slots.TASK_GPUS, taskGpus);
        Slots slots = new Slots(conf, new DeviceRequest(device, "auto"), spark4);
        assertThat(slots.cpus()).isEqualTo(cores);
        assertThat(slots.most()).hasValue(workers);
    }
}
