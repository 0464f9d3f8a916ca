package io.ringfire.internal.plan;

import java.util.List;

/**
 * Copies the rows of a dense table that some ids name, or goes the other way for the table's gradient. Ids are stored as floats.
 *
 * @param scatter false writes {@code taken}, with NaN for an id that is no row. True writes all of {@code table}: each row is the
 *     sum, in order, of those rows of {@code taken} that have its id
 */
public record TakeStep(String label, boolean scatter, int width, Slice ids, Slice table, Slice taken) implements Step {
    public int count() {
        return Math.toIntExact(ids.elements());
    }

    public int rows() {
        return Math.toIntExact(table.elements() / width);
    }

    /** The row that an id names, or -1. */
    public int rowOf(double id) {
        return id >= 0 && id < rows() && id == Math.rint(id) ? (int) id : -1;
    }

    @Override
    public List<Slice> reads() {
        return List.of(ids, scatter ? taken : table);
    }

    @Override
    public List<Slice> writes() {
        return List.of(scatter ? table : taken);
    }
}
