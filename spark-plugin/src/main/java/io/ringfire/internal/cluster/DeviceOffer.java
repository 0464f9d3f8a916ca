package io.ringfire.internal.cluster;

import io.ringfire.internal.cuda.Gpu;
import java.util.List;

/**
 * The GPUs that one worker could use.
 *
 * @param assigned whether Spark gave the task a GPU; {@code gpus} then holds only that one
 * @param whyNone what is missing, if there are no GPUs
 */
public record DeviceOffer(String host, List<Gpu> gpus, boolean assigned, String whyNone) {}
