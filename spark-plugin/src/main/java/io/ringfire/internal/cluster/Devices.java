package io.ringfire.internal.cluster;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.cpu.CpuBackends;
import io.ringfire.internal.cuda.CudaBackend;
import io.ringfire.internal.cuda.CudaOptions;
import io.ringfire.internal.cuda.CudaUnavailableException;
import io.ringfire.internal.cuda.Gpu;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;

/** The devices of this JVM. */
public final class Devices {
    /** Spark's name for the resource. */
    public static final String GPU = "gpu";

    private Devices() {}

    /** The GPU that Spark gave the current task, or else all that are visible. It opens none of them. */
    public static DeviceOffer offer(DeviceRequest request, String host, Settings settings) {
        if (!request.mayUseGpu()) {
            return new DeviceOffer(host, List.of(), false, "");
        }
        TaskContext task = TaskContext.get();
        ResourceInformation assigned =
                task == null ? null : task.resourcesJMap().get(GPU);
        String address = assigned == null || assigned.addresses().length == 0 ? null : assigned.addresses()[0];
        try {
            return new DeviceOffer(host, CudaBackend.usable(options(address, settings)), address != null, "");
        } catch (CudaUnavailableException e) {
            return new DeviceOffer(host, List.of(), address != null, String.valueOf(e.getMessage()));
        }
    }

    public static Backend open(Device device, int cpuThreads, Settings settings) {
        Gpu gpu = device.gpu();
        return gpu == null ? CpuBackends.open(cpuThreads) : CudaBackend.open(options(gpu.uuid(), settings));
    }

    static CudaOptions options(@Nullable String gpu, Settings settings) {
        SparkEnv env = SparkEnv.get();
        CudaOptions options = new CudaOptions(
                gpu,
                settings.get(Settings.CUDNN_DIR).map(Devices::folder).orElse(null),
                settings.get(Settings.NVRTC_DIR).map(Devices::folder).orElse(null),
                env != null && mayHaveRapidsPool(env.conf()));
        return settings.get(Settings.CACHE_DIR)
                .map(cache -> options.withCache(cache.equalsIgnoreCase("none") ? null : Path.of(cache)))
                .orElse(options);
    }

    /** YARN unpacks {@code --archives} in the working folder; other masters do so among Spark's files. */
    static Path folder(String setting) {
        Path given = Path.of(setting);
        if (SparkEnv.get() == null || Files.exists(given)) {
            return given;
        }
        Path shipped = Path.of(SparkFiles.getRootDirectory()).resolve(given);
        return Files.exists(shipped) ? shipped : given;
    }

    /** Told from the settings, since touching RAPIDS' classes where it only explains would load its libraries. */
    static boolean mayHaveRapidsPool(SparkConf conf) {
        return conf.get("spark.plugins", "").contains("com.nvidia.spark.SQLPlugin")
                && !conf.get("spark.rapids.sql.mode", "").equalsIgnoreCase("explainOnly")
                && !conf.get("spark.rapids.memory.gpu.pool", "").equalsIgnoreCase("NONE");
    }
}
