package io.ringfire.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.compat.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DevicesTest {
    @Test
    void aRelativeLibraryFolderIsFoundInAnArchiveThatSparkUnpacked(@TempDir Path scratch) throws IOException {
        Path archive = scratch.resolve("libraries.zip");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
            zip.putNextEntry(new ZipEntry("lib/libcudnn.so.9"));
        }
        SparkConf conf = new SparkConf().set("spark.ui.enabled", "false").set("spark.archives", archive + "#cuda");
        try (JavaSparkContext spark = new JavaSparkContext("local", "archives", conf)) {
            assertThat(spark.isLocal()).isTrue();
            assertThat(Devices.folder("cuda/lib").resolve("libcudnn.so.9")).exists();
            assertThat(Devices.folder("absent/lib")).isEqualTo(Path.of("absent/lib"));
        }
    }

    @Test
    void theCacheCanBeMovedOrSwitchedOff() {
        assertThat(Devices.options(null, Settings.of(Map.of())).cacheFolder()).endsWithRaw(Path.of("ringfire/cuda"));
        assertThat(Devices.options(null, Settings.of(Map.of("spark.ringfire.cuda.cacheDir", "/fast")))
                        .cacheFolder())
                .isEqualTo(Path.of("/fast"));
        assertThat(Devices.options(null, Settings.of(Map.of("spark.ringfire.cuda.cacheDir", "none")))
                        .cacheFolder())
                .isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "'io.ringfire.spark.RingfirePlugin,com.nvidia.spark.SQLPlugin', executeOnGPU, ASYNC, true",
        "com.nvidia.spark.SQLPlugin, explainonly, ASYNC, false",
        "com.nvidia.spark.SQLPlugin, executeOnGPU, none, false",
        "io.ringfire.spark.RingfirePlugin, executeOnGPU, ASYNC, false"
    })
    void rapidsIsAskedForItsPoolOnlyWhereItRuns(String plugins, String mode, String pool, boolean asked) {
        SparkConf conf = new SparkConf(false)
                .set("spark.plugins", plugins)
                .set("spark.rapids.sql.mode", mode)
                .set("spark.rapids.memory.gpu.pool", pool);
        assertThat(Devices.mayHaveRapidsPool(conf)).isEqualTo(asked);
    }
}
