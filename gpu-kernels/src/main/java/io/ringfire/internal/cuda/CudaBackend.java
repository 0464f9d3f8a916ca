package io.ringfire.internal.cuda;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.backend.Location;
import io.ringfire.internal.backend.Memory;
import io.ringfire.internal.backend.Program;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Slice;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs plans on one NVIDIA GPU. Backends on the same GPU share its context and compiled kernels; each has its own
 * streams and cuDNN handle, so they may work on different threads at once.
 */
public final class CudaBackend implements Backend {
    /**
     * The least host memory that the driver, cuDNN and NVRTC take in a process, however many backends it has. Planning
     * MobileNetV2 with no context takes 700 to 815 MiB.
     */
    public static final long LIBRARY_HOST_BYTES = 768L << 20;

    private static final int OLDEST_CAPABILITY = 75;
    private static final int BF16_CAPABILITY = 80;
    private static final int OLDEST_DRIVER_MAJOR = 12;
    private static final int VECTOR_BYTES = 16;

    private final Resources resources;
    private final Driver driver;
    private final PinnedCopier staging;
    private final CudaProgram.Device device;
    private final String description;
    private boolean closed;

    /**
     * The GPUs that this process can see, at least one. It opens no context, and needs neither cuDNN nor NVRTC.
     *
     * @throws CudaUnavailableException if there is no driver or no card
     */
    public static List<Gpu> devices() {
        return Driver.gpus();
    }

    /**
     * The GPU that {@link #open} would take for that address, found without opening a context.
     *
     * @throws CudaUnavailableException if there is none
     */
    public static Gpu find(@Nullable String address) {
        return GpuAddresses.resolve(address, devices(), System.getenv(GpuAddresses.VISIBLE_DEVICES));
    }

    /**
     * The GPUs that {@link #open} could take: the one that the options name, or with no address all that are new
     * enough. It loads the libraries, but opens no context.
     *
     * @throws CudaUnavailableException if there is none
     */
    public static List<Gpu> usable(CudaOptions options) {
        List<Gpu> named = options.gpu() == null ? devices() : List.of(find(options.gpu()));
        List<Gpu> recent = named.stream()
                .filter(gpu -> gpu.computeCapability() >= OLDEST_CAPABILITY)
                .toList();
        (recent.isEmpty() ? named : recent).forEach(gpu -> requireLibraries(gpu, options));
        return recent;
    }

    /**
     * Opens the GPU that the options name, and no other.
     *
     * @throws CudaUnavailableException if the driver, the card, cuDNN or NVRTC is missing or too old
     */
    public static CudaBackend open(CudaOptions options) {
        Gpu gpu = find(options.gpu());
        Libraries libraries = requireLibraries(gpu, options);
        Resources resources = new Resources();
        return resources.closeOnFailure(() -> new CudaBackend(resources, gpu, libraries, options));
    }

    /** The pinned host memory that a backend holds while it runs that plan. */
    public static long pinnedBytes(Plan plan) {
        return PinnedCopier.PINNED_BYTES
                + CudaProgram.largestExchanges(plan).values().stream()
                        .mapToLong(Integer::longValue)
                        .sum();
    }

    private record Libraries(String cuda, Nvrtc nvrtc, Cudnn.Functions cudnn) {}

    private static Libraries requireLibraries(Gpu gpu, CudaOptions options) {
        if (gpu.computeCapability() < OLDEST_CAPABILITY) {
            throw new CudaUnavailableException(
                    gpu + " is sm_" + gpu.computeCapability() + ", but the CUDA backend needs sm_" + OLDEST_CAPABILITY
                            + " (Turing) or later; use a newer card or the CPU");
        }
        int version = Driver.version();
        int major = version / 1000;
        String cuda = "CUDA " + major + "." + version % 1000 / 10;
        if (major < OLDEST_DRIVER_MAJOR) {
            throw new CudaUnavailableException("the NVIDIA driver supports " + cuda + ", but the CUDA backend needs "
                    + OLDEST_DRIVER_MAJOR + " or later; install driver 525 or later");
        }
        Nvrtc nvrtc = new Nvrtc(options.nvrtcFolder(), major);
        Cudnn.Functions cudnn = Cudnn.load(options.cudnnFolder());
        nvrtc.requireSupport(gpu);
        return new Libraries(cuda, nvrtc, cudnn);
    }

    private CudaBackend(Resources resources, Gpu gpu, Libraries libraries, CudaOptions options) {
        Nvrtc nvrtc = libraries.nvrtc();
        this.resources = resources;
        GpuRuntime runtime = resources.own(GpuRuntime.acquire(gpu, options.rapids()));
        driver = runtime.driver();
        Driver.Queue queue = resources.own(driver.new Queue());
        staging = new PinnedCopier(driver, queue, resources);
        Cudnn cudnn = new Cudnn(libraries.cudnn(), gpu);
        // cuDNN compiles with the same NVRTC, and its heuristics know the driver's version.
        DiskCache cache = DiskCache.open(options.cacheFolder()).under(nvrtc.fingerprint(), libraries.cuda());
        ConvolutionCache convolutions = resources.own(new ConvolutionCache(cudnn, driver, queue, staging, cache));
        device = new CudaProgram.Device(runtime, nvrtc, cache, queue, convolutions);
        description = gpu + ", sm_" + gpu.computeCapability() + ", driver for " + libraries.cuda() + ", cuDNN "
                + cudnn.version() + ", NVRTC " + nvrtc.version()
                + (driver.isPooled() ? ", memory from RAPIDS' pool" : "");
    }

    public Gpu gpu() {
        return driver.gpu();
    }

    /** As {@code nvidia-smi -L} writes it: the same in every process. */
    public String uuid() {
        return gpu().uuid();
    }

    @Override
    public String kind() {
        return "cuda";
    }

    @Override
    public String description() {
        return description;
    }

    @Override
    public List<Precision> precisions() {
        return gpu().computeCapability() >= BF16_CAPABILITY
                ? List.of(Precision.BF16, Precision.FP32)
                : List.of(Precision.FP32);
    }

    @Override
    public int channelAlignment(Precision precision) {
        return VECTOR_BYTES / precision.activations().bytes();
    }

    @Override
    public long availableBytes() {
        requireOpen();
        return driver.freeBytes();
    }

    @Override
    public Memory allocate(long bytes) {
        requireOpen();
        return new CudaMemory(driver, device.queue(), staging, bytes);
    }

    @Override
    public long workspaceBytes(Plan plan) {
        requireOpen();
        return CudaProgram.workspaceBytes(device, plan);
    }

    @Override
    public Map<Long, String> tune(Plan plan, Set<Long> known, Runnable onProgress) {
        requireOpen();
        return device.convolutions().tune(plan, known, onProgress);
    }

    @Override
    public void useEngines(Map<Long, String> engines) {
        device.convolutions().use(engines);
    }

    @Override
    public Program compile(Plan plan, Function<Slice, Location> locations) {
        requireOpen();
        return new CudaProgram(device, plan, locations);
    }

    @Override
    public void synchronize() {
        requireOpen();
        device.queue().await();
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the backend on " + gpu() + " is closed");
        }
    }

    @Override
    public void close() {
        closed = true;
        resources.close();
    }
}
