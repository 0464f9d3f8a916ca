package io.ringfire.internal.report.html;

import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.progress.RunRecord;
import io.ringfire.internal.scoring.FrameScoring;
import org.jspecify.annotations.Nullable;

/** What displays need of a Spark ML model. One that was loaded has no {@code run}. */
public record ModelParts(
        TrainedModel trained,
        FrameScoring.Reading reading,
        DeviceRequest device,
        @Nullable RunRecord run) {}
