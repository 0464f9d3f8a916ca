package io.ringfire.internal.cuda;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.Resources;
import io.ringfire.internal.cuda.kernel.Kernel;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What the backends on one GPU share: its driver and its loaded kernels. The last to close unloads the kernels. */
final class GpuRuntime implements AutoCloseable {
    private static final Map<Gpu, GpuRuntime> OPEN = new HashMap<>();

    /** NVRTC uses one core for a module, so many kernels are split over a few. */
    private static final int MAX_MODULES = 8;

    private static final int MIN_KERNELS_IN_A_MODULE = 8;
    private static final int MAX_CUBINS = 128;

    private record Build(String nvrtcVersion, int computeCapability, List<String> kernels) {}

    /** The latest cubins, oldest first. With them an executor's next task compiles nothing, even with no disk cache. */
    private static final Map<Build, byte[]> CUBINS = new LinkedHashMap<>();

    private final Resources resources = new Resources();
    private final Map<String, Driver.Entry> entries = new HashMap<>();
    private final Driver driver;
    private int users;

    private GpuRuntime(Gpu gpu, boolean rapids) {
        driver = new Driver(gpu, rapids ? RapidsPool.on(gpu).orElse(null) : null);
    }

    /** Each call needs its own {@link #close}. */
    static GpuRuntime acquire(Gpu gpu, boolean rapids) {
        synchronized (OPEN) {
            GpuRuntime runtime = OPEN.computeIfAbsent(gpu, first -> new GpuRuntime(first, rapids));
            runtime.users++;
            return runtime;
        }
    }

    Driver driver() {
        return driver;
    }

    /** Compiles and loads those of the kernels that are new here. */
    synchronized Map<Kernel, Driver.Entry> load(List<Kernel> kernels, Nvrtc nvrtc, DiskCache cache) {
        List<Kernel> fresh = kernels.stream()
                .distinct()
                .filter(kernel -> !entries.containsKey(kernel.name()))
                .toList();
        int count = Math.min(
                Math.min(MAX_MODULES, Runtime.getRuntime().availableProcessors()),
                (fresh.size() + MIN_KERNELS_IN_A_MODULE - 1) / MIN_KERNELS_IN_A_MODULE);
        List<List<Kernel>> modules = IntStream.range(0, count)
                .mapToObj(module -> IntStream.range(0, fresh.size())
                        .filter(i -> i % count == module)
                        .mapToObj(fresh::get)
                        .toList())
                .toList();
        List<byte[]> cubins = modules.parallelStream()
                .map(module -> cubin(module, nvrtc, cache))
                .toList();
        for (int i = 0; i < count; i++) {
            Driver.Code code = resources.own(driver.new Code(cubins.get(i)));
            modules.get(i).forEach(kernel -> entries.put(kernel.name(), code.entry(kernel)));
        }
        return kernels.stream()
                .distinct()
                .collect(Collectors.toMap(kernel -> kernel, kernel -> requireNonNull(entries.get(kernel.name()))));
    }

    private byte[] cubin(List<Kernel> kernels, Nvrtc nvrtc, DiskCache cache) {
        Build build = new Build(
                nvrtc.version(),
                driver.gpu().computeCapability(),
                kernels.stream().map(Kernel::name).toList());
        synchronized (CUBINS) {
            byte[] known = CUBINS.get(build);
            if (known != null) {
                return known;
            }
        }
        byte[] cubin = nvrtc.compile(Kernel.module(kernels), build.computeCapability(), cache);
        synchronized (CUBINS) {
            CUBINS.put(build, cubin);
            if (CUBINS.size() > MAX_CUBINS) {
                CUBINS.remove(CUBINS.keySet().iterator().next());
            }
        }
        return cubin;
    }

    @Override
    public void close() {
        synchronized (OPEN) {
            if (--users == 0) {
                OPEN.remove(driver.gpu());
                resources.close();
            }
        }
    }
}
