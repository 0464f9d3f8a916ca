package io.ringfire.internal.cuda;

import com.sun.jna.Native;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.cuda.kernel.Kernel;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import jcuda.CudaException;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdevice_attribute;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUevent;
import jcuda.driver.CUevent_flags;
import jcuda.driver.CUfunction;
import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.CUmodule;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.CUstream_flags;
import jcuda.driver.CUuuid;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * The driver API, on one GPU's primary context. Any thread may call: each call makes the context current first.
 *
 * <p>Calls that create or destroy something may synchronize the whole context, which would spoil a capture on another
 * thread. So they and captures take turns, by {@link #exclusively}. Nothing that a step does takes that lock.
 */
final class Driver {
    private static final int EVENT_RECORD_EXTERNAL = 1;

    /** Never released: cuDNN stays loaded, and keeps kernels and memory in a context that it expects to last. */
    private static final Map<Gpu, CUcontext> CONTEXTS = new ConcurrentHashMap<>();

    private final Object turn = new Object();
    private final CUcontext context;
    private final Gpu gpu;
    private final @Nullable RapidsPool pool;

    Driver(Gpu gpu) {
        this(gpu, null);
    }

    /** With a pool, all device memory comes from it. */
    Driver(Gpu gpu, @Nullable RapidsPool pool) {
        this.gpu = gpu;
        this.pool = pool;
        context = CONTEXTS.computeIfAbsent(gpu, Driver::retain);
    }

    private static CUcontext retain(Gpu gpu) {
        CUdevice device = new CUdevice();
        CUcontext context = new CUcontext();
        check("cuDeviceGet", gpu, () -> JCudaDriver.cuDeviceGet(device, gpu.ordinal()));
        check("cuDevicePrimaryCtxRetain", gpu, () -> JCudaDriver.cuDevicePrimaryCtxRetain(context, device));
        return context;
    }

    /** The visible cards, at least one. No context is opened. */
    static List<Gpu> gpus() {
        Libraries.loadDriver();
        List<Gpu> gpus = new ArrayList<>();
        String reason = "it lists none";
        try {
            int[] count = new int[1];
            check("cuInit", "this host", () -> JCudaDriver.cuInit(0));
            check("cuDeviceGetCount", "this host", () -> JCudaDriver.cuDeviceGetCount(count));
            gpus.addAll(IntStream.range(0, count[0]).mapToObj(Driver::describe).toList());
        } catch (CudaFailureException e) {
            reason = e.getMessage();
        }
        if (gpus.isEmpty()) {
            throw new CudaUnavailableException("the NVIDIA driver offers no GPU, with "
                    + GpuAddresses.describe(System.getenv(GpuAddresses.VISIBLE_DEVICES)) + ": " + reason
                    + "; check that nvidia-smi lists a card here, and that the container has access to it");
        }
        return List.copyOf(gpus);
    }

    private static Gpu describe(int ordinal) {
        String where = "GPU " + ordinal;
        CUdevice device = new CUdevice();
        CUuuid uuid = new CUuuid();
        byte[] name = new byte[256];
        long[] memory = new long[1];
        int[] major = new int[1];
        int[] minor = new int[1];
        check("cuDeviceGet", where, () -> JCudaDriver.cuDeviceGet(device, ordinal));
        check("cuDeviceGetUuid", where, () -> JCudaDriver.cuDeviceGetUuid(uuid, device));
        check("cuDeviceGetName", where, () -> JCudaDriver.cuDeviceGetName(name, name.length, device));
        check("cuDeviceTotalMem", where, () -> JCudaDriver.cuDeviceTotalMem(memory, device));
        check(
                "cuDeviceGetAttribute",
                where,
                () -> JCudaDriver.cuDeviceGetAttribute(
                        major, CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
        check(
                "cuDeviceGetAttribute",
                where,
                () -> JCudaDriver.cuDeviceGetAttribute(
                        minor, CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
        ByteBuffer id = ByteBuffer.wrap(uuid.bytes);
        return new Gpu(
                ordinal,
                "GPU-" + new UUID(id.getLong(0), id.getLong(Long.BYTES)),
                Native.toString(name),
                10 * major[0] + minor[0],
                memory[0]);
    }

    /** The latest CUDA that the driver supports, as 1000 times the major number plus 10 times the minor one. */
    static int version() {
        int[] version = new int[1];
        check("cuDriverGetVersion", "this host", () -> JCudaDriver.cuDriverGetVersion(version));
        return version[0];
    }

    Gpu gpu() {
        return gpu;
    }

    /** For calls into libraries that work on the thread's current context. */
    void makeCurrent() {
        check("cuCtxSetCurrent", gpu, () -> JCudaDriver.cuCtxSetCurrent(context));
    }

    /** Runs work while no other thread captures. */
    void exclusively(Runnable work) {
        synchronized (turn) {
            makeCurrent();
            work.run();
        }
    }

    boolean isPooled() {
        return pool != null;
    }

    long freeBytes() {
        if (pool != null) {
            return pool.freeBytes();
        }
        long[] free = new long[1];
        call("cuMemGetInfo", () -> JCudaDriver.cuMemGetInfo(free, new long[1]));
        return free[0];
    }

    /** Device memory, which starts on a multiple of 256 bytes. All work on it must have ended before it is closed. */
    final class Block implements AutoCloseable {
        private final long address;
        private final Runnable release;

        Block(long bytes) {
            if (pool != null) {
                RapidsPool.Lease lease = pool.allocate(bytes);
                address = lease.address();
                release = lease.release();
            } else {
                Address pointer = new Address();
                callExclusively("cuMemAlloc of " + bytes + " bytes", () -> JCudaDriver.cuMemAlloc(pointer, bytes));
                address = pointer.value();
                release = () -> callExclusively("cuMemFree", () -> JCudaDriver.cuMemFree(pointer));
            }
        }

        long address() {
            return address;
        }

        @Override
        public void close() {
            release.run();
        }
    }

    /** Page-locked host memory, which the device copies to and from while the host goes on. */
    final class Pinned implements AutoCloseable {
        private final Pointer pointer = new Pointer();

        Pinned(int bytes) {
            callExclusively(
                    "cuMemHostAlloc of " + bytes + " bytes", () -> JCudaDriver.cuMemHostAlloc(pointer, bytes, 0));
        }

        ByteBuffer bytes(int offset, int length) {
            return pointer.getByteBuffer(offset, length).order(ByteOrder.LITTLE_ENDIAN);
        }

        @Override
        public void close() {
            callExclusively("cuMemFreeHost", () -> JCudaDriver.cuMemFreeHost(pointer));
        }
    }

    /** A mark in a queue, for the host to wait for. */
    final class Event implements AutoCloseable {
        private final CUevent event = new CUevent();

        Event() {
            callExclusively(
                    "cuEventCreate", () -> JCudaDriver.cuEventCreate(event, CUevent_flags.CU_EVENT_DISABLE_TIMING));
        }

        void await() {
            call("cuEventSynchronize", () -> JCudaDriver.cuEventSynchronize(event));
        }

        @Override
        public void close() {
            callExclusively("cuEventDestroy", () -> JCudaDriver.cuEventDestroy(event));
        }
    }

    /** A loaded cubin. */
    final class Code implements AutoCloseable {
        private final CUmodule module = new CUmodule();

        Code(byte[] cubin) {
            callExclusively("cuModuleLoadData", () -> JCudaDriver.cuModuleLoadData(module, cubin));
        }

        /** Also loads the kernel, where the driver does that lazily. */
        Entry entry(Kernel kernel) {
            CUfunction function = new CUfunction();
            callExclusively(
                    "cuModuleGetFunction", () -> JCudaDriver.cuModuleGetFunction(function, module, kernel.name()));
            return new Entry(function, kernel.blocks(), kernel.threads());
        }

        @Override
        public void close() {
            callExclusively("cuModuleUnload", () -> JCudaDriver.cuModuleUnload(module));
        }
    }

    /** A loaded kernel and its grid. */
    record Entry(CUfunction function, int blocks, int threads) {}

    /** Captured work, ready to replay. */
    final class Replay implements AutoCloseable {
        private final CUgraphExec executable = new CUgraphExec();

        private Replay(CUgraph graph) {
            call("cuGraphInstantiate", () -> JCudaDriver.cuGraphInstantiate(executable, graph, 0));
        }

        @Override
        public void close() {
            callExclusively("cuGraphExecDestroy", () -> JCudaDriver.cuGraphExecDestroy(executable));
        }
    }

    /** A stream. It never waits for the default stream, which other libraries in the process may use. */
    final class Queue implements AutoCloseable {
        private final StreamHandle stream = new StreamHandle();
        private boolean closed;

        Queue() {
            callExclusively(
                    "cuStreamCreate", () -> JCudaDriver.cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING));
        }

        long handle() {
            return stream.value();
        }

        void zero(long address, long bytes) {
            call("cuMemsetD8Async", () -> JCudaDriver.cuMemsetD8Async(at(address), (byte) 0, bytes, stream));
        }

        void upload(long target, Pinned source, int offset, int bytes) {
            call(
                    "cuMemcpyHtoDAsync",
                    () -> JCudaDriver.cuMemcpyHtoDAsync(
                            at(target), source.pointer.withByteOffset(offset), bytes, stream));
        }

        void download(Pinned target, int offset, long source, int bytes) {
            call(
                    "cuMemcpyDtoHAsync",
                    () -> JCudaDriver.cuMemcpyDtoHAsync(
                            target.pointer.withByteOffset(offset), at(source), bytes, stream));
        }

        void launch(Entry entry, long... values) {
            Pointer arguments = Pointer.to(Arrays.stream(values)
                    .mapToObj(value -> Pointer.to(new long[] {value}))
                    .toArray(Pointer[]::new));
            call(
                    "cuLaunchKernel",
                    () -> JCudaDriver.cuLaunchKernel(
                            entry.function(), entry.blocks(), 1, 1, entry.threads(), 1, 1, 0, stream, arguments, null));
        }

        void launch(Replay replay) {
            call("cuGraphLaunch", () -> JCudaDriver.cuGraphLaunch(replay.executable, stream));
        }

        void record(Event event) {
            call("cuEventRecord", () -> JCudaDriver.cuEventRecord(event.event, stream));
        }

        /** During a capture: every replay records the event at this point. */
        void recordInReplays(Event event) {
            call(
                    "cuEventRecordWithFlags",
                    () -> JCudaDriver.cuEventRecordWithFlags(event.event, stream, EVENT_RECORD_EXTERNAL));
        }

        /** Keeps what the work queues here, instead of running it. */
        Replay capture(Runnable work) {
            synchronized (turn) {
                CUgraph graph = new CUgraph();
                call(
                        "cuStreamBeginCapture",
                        () -> JCudaDriver.cuStreamBeginCapture(
                                stream, CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
                try (Resources after = new Resources()) {
                    try (Resources during = new Resources()) {
                        during.own(() -> {
                            call("cuStreamEndCapture", () -> JCudaDriver.cuStreamEndCapture(stream, graph));
                            after.own(() -> call("cuGraphDestroy", () -> JCudaDriver.cuGraphDestroy(graph)));
                        });
                        work.run();
                    }
                    return new Replay(graph);
                }
            }
        }

        void await() {
            call("cuStreamSynchronize", () -> JCudaDriver.cuStreamSynchronize(stream));
        }

        /** The driver would crash on a destroyed stream. */
        private void call(String name, IntSupplier call) {
            if (closed) {
                throw new IllegalStateException(name + " on " + gpu + " after its backend was closed");
            }
            Driver.this.call(name, call);
        }

        @Override
        public void close() {
            closed = true;
            callExclusively("cuStreamDestroy", () -> JCudaDriver.cuStreamDestroy(stream));
        }
    }

    /** JCuda shows native values to subclasses only. */
    private static final class Address extends CUdeviceptr {
        long value() {
            return getNativePointer();
        }
    }

    private static final class StreamHandle extends CUstream {
        long value() {
            return getNativePointer();
        }
    }

    private static CUdeviceptr at(long address) {
        return new CUdeviceptr().withByteOffset(address);
    }

    private void call(String name, IntSupplier call) {
        makeCurrent();
        check(name, gpu, call);
    }

    private void callExclusively(String name, IntSupplier call) {
        exclusively(() -> check(name, gpu, call));
    }

    private static void check(String name, Object where, IntSupplier call) {
        String error;
        try {
            int result = call.getAsInt();
            if (result == CUresult.CUDA_SUCCESS) {
                return;
            }
            error = CUresult.stringFor(result) + " (" + result + ")";
        } catch (CudaException e) {
            // Another user of JCuda in this JVM has turned its exceptions on.
            error = String.valueOf(e.getMessage());
        }
        throw new CudaFailureException(name + " failed on " + where + " with " + error + advice(error));
    }

    private static String advice(String error) {
        if (error.contains("OUT_OF_MEMORY")) {
            return "; lower the batch size, or stop whatever else holds memory there";
        }
        return error.matches(".*(ILLEGAL_ADDRESS|ILLEGAL_INSTRUCTION|MISALIGNED_ADDRESS|LAUNCH_FAILED).*")
                ? "; after such a fault this process cannot use the GPU again, so restart it"
                : "";
    }
}
