package io.ringfire.internal.cluster;

import io.ringfire.internal.compat.Settings;
import java.io.Serializable;
import org.apache.spark.util.SerializableConfiguration;

/** Everything that a task needs to start as a rank. */
record RankLaunch(
        String appId,
        String run,
        int attempt,
        int workers,
        String driverAddress,
        DeviceRequest request,
        int cpuThreads,
        Settings settings,
        SerializableConfiguration hadoop,
        RankWork work)
        implements Serializable {}
