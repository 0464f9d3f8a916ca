package io.ringfire.internal.report.html;

import io.ringfire.internal.data.MaskLabels;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.scoring.Prediction;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Judges and draws a segmenter's predictions. A row's truth and guess have a class index for each pixel. */
final class MaskOutcomes {
    private MaskOutcomes() {}

    /** [1, height, width]. */
    static Shape shape(ModelSpec model) {
        return model.graph().shape(model.graph().trainedOutput()).with(0, 1);
    }

    /** The same before any crop. */
    static Shape readShape(ModelSpec model) {
        return model.uncropped().values().stream()
                .findFirst()
                .map(image -> image.with(0, 1))
                .orElse(shape(model));
    }

    /** The error is the share of the counted pixels that are wrong. */
    static RowOutcome judge(Example row, double[] logits, int classes) {
        double[] guess = Arrays.stream(new Prediction(logits).bestAtEachPixel(classes))
                .asDoubleStream()
                .toArray();
        return new RowOutcome(
                row,
                guess,
                Double.NaN,
                counted(row.truth)
                        .map(i -> guess[i] == row.truth[i] ? 0 : 1)
                        .average()
                        .orElse(0));
    }

    static IntStream counted(double[] truth) {
        return IntStream.range(0, truth.length).filter(i -> truth[i] != MaskLabels.IGNORED);
    }

    /** What follows the image on a row's card. */
    static Html pictures(RowOutcome row, ModelSpec model) {
        return Html.join(
                row.truth.length == 0 ? Html.NONE : Thumbnail.ofMask(row.truth, shape(model)),
                Thumbnail.ofMask(row.guess, shape(model)));
    }

    static Html legend(ModelSpec model) {
        return Html.of(
                "<p class='rf-note'>Levels:{}</p>",
                Html.join(IntStream.range(
                                0,
                                Math.min(
                                        ConfusionView.MAX_CLASSES,
                                        model.classes().size()))
                        .mapToObj(i -> Html.of(
                                " <span style='color:#{}'>{}</span>{}",
                                "%06x".formatted(Thumbnail.colour(i)),
                                "\u25a0\u00a0",
                                model.classes().get(i)))));
    }
}
