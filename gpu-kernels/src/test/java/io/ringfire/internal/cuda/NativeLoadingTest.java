package io.ringfire.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.backend.Memory;
import io.ringfire.internal.cpu.CpuBackends;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** JCuda, JNA and oneDNN, as executors and notebooks load them. */
@Tag("native")
class NativeLoadingTest {
    /** Uses every native library, and prints what it opened. */
    public static final class User implements Consumer<Path> {
        @Override
        public void accept(Path fake) {
            try (Backend cpu = CpuBackends.open(1);
                    Backend gpu = CudaBackend.open(new CudaOptions(null, fake, fake).withCache(null));
                    Memory memory = gpu.allocate(1)) {
                ByteBuffer read = ByteBuffer.allocateDirect(1);
                memory.write(0, ByteBuffer.allocateDirect(1).put(0, (byte) 42));
                memory.read(0, read).await();
                System.out.println("read " + read.get(0) + " on " + gpu.kind() + " beside " + cpu.kind());
            }
        }

        /** From one class loader, from a second, and from the first again. */
        @SuppressWarnings("unchecked") // The class is this one, from another loader.
        public static void main(String[] arguments) throws Exception {
            List<URL> classPath = new ArrayList<>();
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                classPath.add(Path.of(entry).toUri().toURL());
            }
            Path fake = Path.of(arguments[0]);
            Properties watched = new Properties() {
                @Override
                public synchronized Object setProperty(String key, String value) {
                    assertThat(key).as("a property that other threads read").isNotEqualTo("java.io.tmpdir");
                    return super.setProperty(key, value);
                }
            };
            watched.putAll(System.getProperties());
            System.setProperties(watched);
            new User().accept(fake);
            ClassLoader second =
                    new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
            ((Consumer<Path>) second.loadClass(User.class.getName())
                            .getConstructor()
                            .newInstance())
                    .accept(fake);
            new User().accept(fake);
        }
    }

    @Test
    void twoJvmsAtOnceLoadFromTwoClassLoadersEachAndLeaveNoFiles(@TempDir Path scratch) throws Exception {
        Path fake = FakeGpu.build();
        Path shared = Files.createDirectory(scratch.resolve("tmp"));
        Path halfWritten = Files.write(shared.resolve("libJCudaDriver-12.6.0-linux-x86_64.so"), new byte[100]);
        List<Process> jvms = new ArrayList<>();
        try {
            for (int i = 0; i < 2; i++) {
                ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djava.io.tmpdir=" + shared,
                        "-cp",
                        System.getProperty("java.class.path"),
                        User.class.getName(),
                        fake.toString());
                builder.environment().put("LD_LIBRARY_PATH", fake.toString());
                jvms.add(builder.redirectErrorStream(true)
                        .redirectOutput(scratch.resolve("out" + i).toFile())
                        .start());
            }
            for (int i = 0; i < 2; i++) {
                assertThat(jvms.get(i).waitFor(5, TimeUnit.MINUTES)).isTrue();
                List<String> output = Files.readAllLines(scratch.resolve("out" + i));
                assertThat(jvms.get(i).exitValue()).as("%s", output).isZero();
                assertThat(output)
                        .filteredOn("read 42 on cuda beside cpu"::equals)
                        .as("%s", output)
                        .hasSize(3);
            }
        } finally {
            jvms.forEach(Process::destroyForcibly);
        }
        assertThat(shared.toFile().listFiles()).containsExactly(halfWritten.toFile());
    }
}
