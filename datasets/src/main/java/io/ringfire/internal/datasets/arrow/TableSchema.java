package io.ringfire.internal.datasets.arrow;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * The columns that all the files of a table have.
 *
 * @param classNames for each Hugging Face {@code ClassLabel} column, its names by value; there, -1 means no label
 */
public record TableSchema(List<ValueType.Field> columns, Map<String, List<String>> classNames) implements Serializable {
    public TableSchema {
        columns = List.copyOf(columns);
        classNames = Map.copyOf(classNames);
    }

    public List<String> names() {
        return columns.stream().map(ValueType.Field::name).toList();
    }
}
