package io.ringfire.internal.datasets;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.MIXED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What other programs, and folders written long ago, rely on. */
class CompatibilityTest {
    private static final Path TESTS = Path.of(System.getProperty("ringfire.root"), "datasets", "src", "test");

    /** Never regenerate this folder: users have ones like it. */
    private static final Path VERSION_1 = TESTS.resolve("resources/folder-v1");

    @Test
    void version1OpensWhole() {
        RingfireFolder folder = RingfireFolder.open(CONF, Samples.hadoop(VERSION_1));
        assertThat(folder.manifest().layout()).isEqualTo(MIXED);
        assertThat(folder.manifest().classNames()).isEqualTo(Samples.CLASSES);
        assertThat(Samples.readAll(folder, Split.TRAIN)).isEqualTo(Samples.sorted(Samples.mixedRows(1, 12)));
        assertThat(Samples.readAll(folder, Split.TEST)).isEqualTo(Samples.sorted(Samples.mixedRows(2, 3)));
    }

    @Test
    void theSameRowsStillGetVersion1sFingerprintAndStatistics(@TempDir Path temp) {
        Split then =
                RingfireFolder.open(CONF, Samples.hadoop(VERSION_1)).manifest().split(Split.TRAIN);
        Split now = Samples.write(Samples.hadoop(temp), MIXED, Samples.mixedRows(1, 12), 1, 1000)
                .manifest()
                .split(Split.TRAIN);
        assertThat(now.fingerprint()).isEqualTo(then.fingerprint());
        assertThat(now.statistics()).isEqualTo(then.statistics());
    }

    @Test
    void theJarHoldsNoClassThatCouldClashWithSparks() throws IOException {
        try (JarFile jar = new JarFile(System.getProperty("ringfire.datasets.jar"))) {
            List<String> classes = jar.stream()
                    .map(JarEntry::getName)
                    .filter(name -> name.endsWith(".class"))
                    .toList();
            assertThat(classes.stream().filter(name -> !name.startsWith("io/ringfire/")))
                    .isEmpty();
            assertThat(classes).contains("io/ringfire/shaded/org/apache/arrow/memory/RootAllocator.class");
        }
    }

    @Test
    @Tag("python")
    void pyarrowReadsTheSameValues(@TempDir Path temp) throws IOException, InterruptedException {
        String python = Samples.environment("RINGFIRE_PYTHON");
        Path folder = Samples.awkward(temp);
        List<PackedRow> rows = Samples.sorted(Samples.mixedRows(7, 200));
        Samples.write(Samples.hadoop(folder), MIXED, rows, 3, 1000);
        Process process = new ProcessBuilder(
                        python, TESTS.resolve("python/dump_folder.py").toString(), folder.toString(), Split.TRAIN)
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();

        List<String> expected = new ArrayList<>(List.of("uint8 [2, 3, 3]; float32 [3]; int32 []; int32 []"));
        rows.forEach(row -> expected.add(row.id() + " " + HexFormat.of().formatHex(row.content())));
        assertThat(output.lines().toList()).isEqualTo(expected);
    }
}
