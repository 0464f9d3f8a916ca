package io.ringfire.internal.cluster;

import io.ringfire.internal.cuda.CudaBackend;
import io.ringfire.internal.cuda.Gpu;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.api.resource.ResourceDiscoveryPlugin;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.resource.ResourceRequest;

/** Tells Spark which GPUs a process sees. */
public final class GpuDiscovery {
    private static final String PLUGIN = "spark.resources.discoveryPlugin";

    private GpuDiscovery() {}

    /**
     * Names the plugin in the driver's live settings, which executors fetch before they look for resources. A script
     * or a plugin of the user's own is left to do the work.
     */
    public static void register(SparkConf live, Class<? extends ResourceDiscoveryPlugin> plugin) {
        if (live.contains("spark.executor.resource.gpu.amount")
                && !live.contains("spark.executor.resource.gpu.discoveryScript")) {
            live.setIfMissing(PLUGIN, plugin.getName());
        }
    }

    /** By UUID, which means the same card however a container numbers it. It opens no context. */
    public static Optional<ResourceInformation> discover(ResourceRequest request) {
        if (!request.id().resourceName().equals(Devices.GPU)
                || request.discoveryScript().isPresent()) {
            return Optional.empty();
        }
        return Optional.of(new ResourceInformation(
                Devices.GPU, CudaBackend.devices().stream().map(Gpu::uuid).toArray(String[]::new)));
    }
}
