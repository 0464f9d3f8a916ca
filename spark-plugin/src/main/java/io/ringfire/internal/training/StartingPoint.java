package io.ringfire.internal.training;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where a fit's initial weights come from. With no file and no model, they are initialised at random.
 *
 * @param model an earlier model's folder
 * @param newHead whether the {@link Head} starts fresh all the same
 */
public record StartingPoint(
        List<WeightSource> files, @Nullable String model, boolean newHead) {
    public StartingPoint {
        require(files.isEmpty() || model == null, "start from initial weights or from an initial model, not from both");
        require(
                !newHead || !files.isEmpty() || model != null,
                "a new head needs initial weights or an initial model for the other layers");
    }

    /** For people. */
    public Map<String, String> describe() {
        Map<String, String> params = new LinkedHashMap<>();
        if (!files.isEmpty()) {
            params.put(
                    "initialWeights", files.stream().map(WeightSource::toString).collect(Collectors.joining("; ")));
        }
        if (model != null) {
            params.put("initialModel", model);
        }
        if (newHead) {
            params.put("newHead", "true");
        }
        return params;
    }
}
