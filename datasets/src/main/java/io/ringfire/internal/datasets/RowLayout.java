package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The columns of a data set. A row's content is their little-endian values in this order, with no padding. */
public record RowLayout(List<Column> columns) implements Serializable {
    /** The name of the int64 that files hold beside each row's content. */
    public static final String ID = "id";

    static final int MAX_WIDTH = 1 << 28;

    public RowLayout {
        columns = List.copyOf(columns);
        Set<String> names = new HashSet<>();
        long width = 0;
        for (Column column : columns) {
            if (!names.add(column.name())) {
                throw new DataException("two columns are named '" + column.name() + "'; rename one");
            }
            width += column.width();
        }
        if (width > MAX_WIDTH) {
            throw new DataException(
                    "a row has %s bytes, over the limit of %s; use smaller columns".formatted(width, MAX_WIDTH));
        }
        long labels = columns.stream()
                .filter(column -> column.role() == Column.Role.LABEL)
                .count();
        List<Column> weights = columns.stream()
                .filter(column -> column.role() == Column.Role.WEIGHT)
                .toList();
        if (weights.size() > 1 || !weights.stream().allMatch(weight -> weight.equals(Column.weight(weight.name())))) {
            throw new DataException("the columns are " + columns + "; give at most one weight, as a single float32");
        }
        if (labels > 1 || labels + weights.size() == columns.size()) {
            throw new DataException("the columns are " + columns + "; give at least one feature and at most one label");
        }
    }

    public static RowLayout of(Column... columns) {
        return new RowLayout(List.of(columns));
    }

    /** Bytes in one row's content. */
    public int width() {
        return offset(columns.size());
    }

    /** Where the named column starts in a row's content. */
    public int offset(String name) {
        return offset(indexOf(name));
    }

    int offset(int index) {
        int offset = 0;
        for (int i = 0; i < index; i++) {
            offset += columns.get(i).width();
        }
        return offset;
    }

    public Column column(String name) {
        return columns.get(indexOf(name));
    }

    public List<Column> features() {
        return columns.stream()
                .filter(column -> column.role() == Column.Role.FEATURE)
                .toList();
    }

    public Optional<Column> label() {
        return columns.stream()
                .filter(column -> column.role() == Column.Role.LABEL)
                .findFirst();
    }

    public Optional<Column> weight() {
        return columns.stream()
                .filter(column -> column.role() == Column.Role.WEIGHT)
                .findFirst();
    }

    /** A little-endian view of a row's content, to fill it or to read it. */
    public static ByteBuffer view(byte[] content) {
        return ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
    }

    int indexOf(String name) {
        for (int i = 0; i < columns.size(); i++) {
            if (columns.get(i).name().equals(name)) {
                return i;
            }
        }
        throw new DataException("there is no column '%s'; use one of %s"
                .formatted(name, columns.stream().map(Column::name).toList()));
    }

    /** The columns, joined by "; ". Fingerprints cover this text, so it is part of the format. */
    @Override
    public String toString() {
        return columns.stream().map(Column::toString).collect(Collectors.joining("; "));
    }
}
