package io.ringfire.internal.training;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.data.ImageNet;
import io.ringfire.internal.data.Inputs;
import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.ColumnStatistics;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Chooses how inputs and labels are standardised.
 *
 * @param asked one of {@link FitOptions#SCALINGS}
 * @param earlier the model that the fit starts from
 */
record ScalingChooser(String asked, @Nullable ModelSpec earlier) {
    /** Makes the checks that need no statistics. */
    void requireFit(Graph graph, RowLayout layout) {
        Map<String, Column> inputs = Inputs.match(graph, layout);
        require(
                !asked.equals(ImageNet.SCALING_NAME) || inputs.values().stream().anyMatch(ScalingChooser::isColour),
                "the scaling 'imagenet' needs colour images, as bytes, but the features are %s",
                inputs.values());
        if (asked.equals(FitOptions.INHERITED)) {
            inputs.forEach(this::inherited);
        }
    }

    Map<String, Scaling> ofInputs(Graph graph, FolderSplit rows) {
        Map<String, Scaling> scalings = new HashMap<>();
        Inputs.match(graph, rows.layout()).forEach((input, column) -> scalings.put(input, of(input, column, rows)));
        return scalings;
    }

    private Scaling of(String input, Column column, FolderSplit rows) {
        if (asked.equals(FitOptions.INHERITED)) {
            return inherited(input, column);
        }
        if (asked.equals("none")) {
            return Scaling.uniform(column.channels(), 0, 1);
        }
        if (asked.equals("symmetric") && column.type() == ElementType.UINT8) {
            return symmetric(column.channels());
        }
        return asked.equals(ImageNet.SCALING_NAME) && isColour(column) ? ImageNet.SCALING : standard(column, rows);
    }

    private Scaling inherited(String input, Column column) {
        if (earlier == null) {
            throw new BadInputException("the scaling 'inherited' needs an initial model");
        }
        Scaling scaling = earlier.scaling().get(input);
        if (scaling == null || scaling.mean().size() != column.channels()) {
            throw new BadInputException("the initial model has no input '" + input + "' of " + column.channels()
                    + " channels, whose scaling could be inherited");
        }
        return scaling;
    }

    /** A head that is kept goes on predicting in the units that it has learned. */
    Task withLabels(Task task, FolderSplit rows, boolean newHead) {
        if (!(task instanceof Task.Regression asIs)) {
            return task;
        }
        Scaling labels = !newHead && earlier != null && earlier.task() instanceof Task.Regression before
                ? before.labels()
                : standard(rows.layout().label().orElseThrow(), rows);
        return new Task.Regression(asIs.labelShape(), asIs.huberDelta(), labels);
    }

    /** Takes pixel bytes to [-1, 1]. */
    static Scaling symmetric(int channels) {
        return Scaling.uniform(channels, 127.5, 127.5);
    }

    private static boolean isColour(Column column) {
        return column.type() == ElementType.UINT8 && column.shape().size() == 3 && column.channels() == 3;
    }

    /** A constant has nothing to divide by. */
    private static Scaling standard(Column column, FolderSplit rows) {
        ColumnStatistics statistics = rows.split().statistics(column.name());
        return new Scaling(
                statistics.means(),
                statistics.deviations().stream()
                        .map(deviation -> deviation >= Float.MIN_NORMAL ? deviation : 1)
                        .toList());
    }
}
