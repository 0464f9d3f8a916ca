package io.ringfire.internal.report.html;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A confusion matrix. Of many classes it shows those in the most mistakes, and the rest as one. */
final class ConfusionView {
    static final int MAX_CLASSES = 20;

    /** A cell that is darker than this gets white text. */
    private static final double DARK = 0.62;

    private final int classes;
    private final List<String> names = new ArrayList<>();
    private final long[][] counts;

    /** By shown class; the last row's diagonal also holds mistakes if it stands for several. */
    private final long[] right;

    ConfusionView(List<String> all, Map<Long, Long> cells) {
        classes = all.size();
        long[] mistakes = new long[classes];
        cells.forEach((cell, rows) -> {
            if (OutcomeStats.truthOf(cell) != OutcomeStats.guessOf(cell)) {
                mistakes[OutcomeStats.truthOf(cell)] += rows;
                mistakes[OutcomeStats.guessOf(cell)] += rows;
            }
        });
        Map<Integer, Integer> places = new HashMap<>();
        IntStream.range(0, classes)
                .boxed()
                .sorted(Comparator.comparingLong(index -> -mistakes[index]))
                .limit(isCut() ? MAX_CLASSES - 1 : classes)
                .sorted()
                .forEach(index -> {
                    places.put(index, names.size());
                    names.add(all.get(index));
                });
        if (isCut()) {
            names.add("(" + TextFormat.count(classes - names.size()) + " others)");
        }
        counts = new long[names.size()][names.size()];
        right = new long[names.size()];
        cells.forEach((cell, rows) -> {
            int row = places.getOrDefault(OutcomeStats.truthOf(cell), names.size() - 1);
            counts[row][places.getOrDefault(OutcomeStats.guessOf(cell), names.size() - 1)] += rows;
            right[row] += OutcomeStats.truthOf(cell) == OutcomeStats.guessOf(cell) ? rows : 0;
        });
    }

    private boolean isCut() {
        return classes > MAX_CLASSES;
    }

    /** {@code rows} says which rows they are, such as "test row". */
    Html draw(String rows) {
        long total = Arrays.stream(counts).flatMapToLong(Arrays::stream).sum();
        return Html.section(
                "Confusion matrix",
                Html.note(TextFormat.percent((double) Arrays.stream(right).sum() / total) + " of "
                        + TextFormat.count(total, rows) + " are right. Labels run down, predictions across."),
                isCut()
                        ? Html.note("Of " + TextFormat.count(classes) + " classes, these are in the most mistakes.")
                        : Html.NONE,
                Html.of(
                        "<div class='rf-scroll'><table class='rf-matrix'><thead><tr><th></th>{}<th class='rf-aside'>recall</th></tr></thead>"
                                + "<tbody>{}</tbody></table></div>",
                        Html.join(names.stream().map(name -> Html.of("<th>{}</th>", Html.name(name)))),
                        Html.join(IntStream.range(0, names.size()).mapToObj(this::row))));
    }

    private Html row(int truth) {
        long total = Arrays.stream(counts[truth]).sum();
        return Html.of(
                "<tr><th>{}</th>{}<td class='rf-aside'>{}</td></tr>",
                Html.name(names.get(truth)),
                Html.join(IntStream.range(0, names.size()).mapToObj(guess -> cell(truth, guess, total))),
                total == 0 ? "" : TextFormat.percent((double) right[truth] / total));
    }

    /** Blue where right and orange where wrong, by the share of the row; the root lets small shares show. */
    private Html cell(int truth, int guess, long total) {
        long count = counts[truth][guess];
        if (count == 0) {
            return Html.of("<td></td>");
        }
        double share = (double) count / total;
        if (isCut() && truth == guess && truth == names.size() - 1) {
            return Html.of("<td title='right or wrong'>{}</td>", TextFormat.count(count));
        }
        double strength = Math.sqrt(share);
        return Html.of(
                "<td{} style='background:rgba({},{})' title='{}'>{}</td>",
                truth == guess && strength > DARK ? Html.of(" class='rf-dark'") : Html.NONE,
                truth == guess ? "37,99,201" : "236,128,40",
                TextFormat.number(Math.max(0.08, strength), 2),
                TextFormat.percent(share) + " of the row",
                TextFormat.count(count));
    }
}
