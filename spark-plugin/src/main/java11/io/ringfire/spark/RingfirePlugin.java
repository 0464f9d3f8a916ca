package io.ringfire.spark;

import io.ringfire.internal.cluster.GpuDiscovery;
import io.ringfire.internal.compat.JavaVersion;
import io.ringfire.internal.report.ui.FitBoard;
import io.ringfire.internal.report.ui.RingfireTab;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.api.resource.ResourceDiscoveryPlugin;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.resource.ResourceRequest;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Adds the Ringfire tab to Spark's UI, and lets executors find their GPUs, by UUID, with no discovery script. Training
 * works without it.
 *
 * <p>Name it in {@code spark.plugins}. A driver and a standalone worker look for GPUs before any plugin starts, so for
 * those name it in {@code spark.resources.discoveryPlugin}.
 */
public final class RingfirePlugin implements SparkPlugin, ResourceDiscoveryPlugin {
    /** Spark calls it. */
    public RingfirePlugin() {}

    @Override
    public @Nullable DriverPlugin driverPlugin() {
        Optional<String> problem = JavaVersion.problem();
        if (problem.isPresent()) {
            LoggerFactory.getLogger(RingfirePlugin.class).warn("{}", problem.get());
            return null;
        }
        return new DriverPlugin() {
            private @Nullable SparkContext application;

            @Override
            public Map<String, String> init(SparkContext context, PluginContext plugin) {
                GpuDiscovery.register(plugin.conf(), RingfirePlugin.class);
                RingfireTab.attach(context);
                application = context;
                return Map.of();
            }

            @Override
            public void shutdown() {
                if (application != null) {
                    FitBoard.close(application);
                }
            }
        };
    }

    @Override
    public @Nullable ExecutorPlugin executorPlugin() {
        return null;
    }

    @Override
    public Optional<ResourceInformation> discoverResource(ResourceRequest request, SparkConf conf) {
        return JavaVersion.problem().isPresent() ? Optional.empty() : GpuDiscovery.discover(request);
    }
}
