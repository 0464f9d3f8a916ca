package io.ringfire.internal.data;

import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.Split;
import io.ringfire.internal.graph.Shape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Decides whether a fit can read a Ringfire folder directly. It can if staging would produce the same rows. */
public final class InPlace {
    private InPlace() {}

    /** {@code loaded} holds the splits that a DataFrame consists of, where each but the first has a column to mark it. */
    public static Optional<Map<String, RowSet>> splits(Map<String, FolderSplit> loaded, FrameColumns columns) {
        List<String> marks = loaded.keySet().stream().skip(1).toList();
        List<FolderSplit> found = new ArrayList<>(loaded.values());
        if (found.isEmpty()
                || !marks.equals(columns.heldOut() == null ? List.of() : List.of(columns.heldOut()))
                || !found.stream().allMatch(split -> suits(split, columns))) {
            return Optional.empty();
        }
        Map<String, RowSet> splits = new LinkedHashMap<>();
        splits.put(Split.TRAIN, found.get(0));
        if (found.size() > 1) {
            splits.put(Split.VALIDATION, found.get(1));
        }
        return Optional.of(splits);
    }

    private static boolean suits(FolderSplit split, FrameColumns columns) {
        RowLayout layout = split.layout();
        List<String> stored = layout.features().stream().map(Column::name).toList();
        return stored.equals(List.copyOf(columns.features().values()))
                && (stored.size() == 1
                        || stored.equals(List.copyOf(columns.features().keySet())))
                && columns.features().entrySet().stream()
                        .allMatch(input -> suits(split, layout.column(input.getValue()), input.getKey(), columns))
                && layout.label().map(Column::name).equals(Optional.of(columns.label()))
                && columns.labels().areThoseOf(split)
                && layout.weight().map(Column::name).equals(Optional.ofNullable(columns.weight()))
                && (columns.id() == null || columns.id().equals(RowLayout.ID));
    }

    private static boolean suits(FolderSplit split, Column column, String input, FrameColumns columns) {
        Shape shape = columns.shapes().get(input);
        FrameColumns.Reading reading = columns.reading();
        return (shape == null || shape.equals(Inputs.shape(column)))
                && (reading.resize() == null
                        || reading.resize() == column.rule().resize())
                && (!reading.skipInvalid()
                        || split.split().statistics(column.name()).nonFinite() == 0);
    }
}
