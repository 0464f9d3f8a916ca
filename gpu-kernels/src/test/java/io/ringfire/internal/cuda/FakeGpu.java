package io.ringfire.internal.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Library;
import com.sun.jna.Native;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Builds the fake in {@code fake-gpu/} with g++ and loads it as this process's driver, cuDNN and NVRTC. Its cards are
 * sm_90, sm_75 and sm_70. The fake and the modules that it compiles are kept, by a hash of their source, in RINGFIRE_TEST_CACHE or else {@code target/}.
 */
public final class FakeGpu {
    private static final List<String> FILES =
            List.of("driver.cpp", "cudnn.cpp", "nvrtc.cpp", "emulator.cpp", "fake.h", "machine.h", "host_cuda.h");
    private static final String DRIVER = "libcuda.so.1";

    private static final Path CACHE =
            Path.of(System.getenv().getOrDefault("RINGFIRE_TEST_CACHE", "target"), "fake-gpu");

    interface Controls extends Library {
        long fakeGet(String name);

        void fakeSet(String name, long value);

        String fakeLeaks();
    }

    private static FakeGpu loaded;

    final Controls controls;
    final Path folder;

    private FakeGpu(Path folder) {
        this.folder = folder;
        controls = Native.load(folder.resolve(DRIVER).toString(), Controls.class);
    }

    static synchronized FakeGpu load() throws IOException, InterruptedException {
        if (loaded == null) {
            loaded = new FakeGpu(build());
        }
        return loaded;
    }

    /** How often this process has opened each card, once it has loaded the fake as its driver. */
    public static List<Long> openings() {
        Controls controls = Native.load(DRIVER, Controls.class);
        return IntStream.range(0, 3)
                .mapToObj(card -> controls.fakeGet("retains of GPU " + card))
                .toList();
    }

    /** The folder of the fake's libraries. A process with it on {@code LD_LIBRARY_PATH} sees the fake's cards. */
    public static Path build() throws IOException, InterruptedException {
        Path lock = Files.createDirectories(CACHE).resolve("lock");
        // Tests run in several JVMs at once.
        try (FileChannel channel = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                FileLock unused = channel.lock()) {
            return buildUnlessBuilt();
        }
    }

    private static Path buildUnlessBuilt() throws IOException, InterruptedException {
        Map<String, String> sources = new HashMap<>();
        for (String file : FILES) {
            try (InputStream in = FakeGpu.class.getResourceAsStream("/fake-gpu/" + file)) {
                sources.put(file, new String(in.readAllBytes(), UTF_8));
            }
        }
        Path folder = CACHE.resolve(Integer.toHexString(sources.hashCode())).toAbsolutePath();
        if (Files.exists(folder.resolve(DRIVER))) {
            return folder;
        }
        Files.createDirectories(folder);
        for (String file : FILES) {
            Files.writeString(folder.resolve(file), sources.get(file));
        }
        List<String> command = new ArrayList<>(
                List.of("g++", "-std=c++17", "-O1", "-fPIC", "-shared", "-fvisibility=hidden", "-o", "fake.so"));
        command.addAll(List.of("-Wl,-soname," + DRIVER, "-DFOLDER=\"" + folder + "\""));
        FILES.stream().filter(file -> file.endsWith(".cpp")).forEach(command::add);
        command.add("-ldl");
        Commands.run(folder, command);
        for (String name : List.of(
                "libcudnn.so.9",
                "libcudnn_graph.so.9",
                "libcudnn_heuristic.so.9",
                "libcudnn_engines_precompiled.so.9",
                "libcudnn_engines_runtime_compiled.so.9",
                "libcublasLt.so.13",
                "libnvrtc.so.13",
                DRIVER)) {
            Files.deleteIfExists(folder.resolve(name));
            Files.createSymbolicLink(folder.resolve(name), Path.of("fake.so"));
        }
        return folder;
    }

    /** With no disk cache, so that no test depends on an earlier one. */
    CudaOptions options() {
        return new CudaOptions(null, folder, folder).withCache(null);
    }

    CudaBackend open() {
        return CudaBackend.open(options());
    }

    CudaBackend open(int ordinal) {
        return CudaBackend.open(
                options().withGpu(CudaBackend.devices().get(ordinal).uuid()));
    }

    /** How much one of the fake's counters grows during some work. */
    long growth(String counter, Runnable work) {
        long before = controls.fakeGet(counter);
        work.run();
        return controls.fakeGet(counter) - before;
    }

    void with(String knob, long value, Runnable work) {
        long before = controls.fakeGet(knob);
        controls.fakeSet(knob, value);
        try {
            work.run();
        } finally {
            controls.fakeSet(knob, before);
        }
    }

    void assertNoLeaks() {
        assertThat(controls.fakeLeaks())
                .as("native objects that were never freed")
                .isEmpty();
    }
}
