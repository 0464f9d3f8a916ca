package io.ringfire.internal.training;

import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.RunIdentity;
import io.ringfire.internal.train.run.TrainingSpec;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings and staged data that all attempts of a fit share. */
record RunSpec(
        TrainingSpec spec,
        ModelSpec model,
        RunIdentity identity,
        FolderSplit train,
        Map<String, FolderSplit> heldOut,
        List<String> cuts,
        FitOptions.@Nullable Checkpointing checkpointing)
        implements Serializable {
    int stages() {
        return cuts.size() + 1;
    }
}
