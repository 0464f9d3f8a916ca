package io.ringfire.internal.data.source;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.datasets.arrow.ArrowPart;
import io.ringfire.internal.datasets.arrow.ArrowRows;
import io.ringfire.internal.datasets.arrow.ArrowTable;
import io.ringfire.internal.datasets.arrow.TableSchema;
import io.ringfire.internal.datasets.arrow.ValueType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Arrow files that others wrote, with the columns that they have. */
record ArrowListing(Path path, ArrowTable table) implements Listing {
    @Override
    public StructType schema() {
        Set<String> names = new HashSet<>();
        List<StructField> fields = new ArrayList<>();
        for (ValueType.Field column : table.schema().columns()) {
            require(
                    names.add(column.name()),
                    "%s has several columns named '%s'; give them distinct names, or leave them out",
                    path,
                    column.name());
            List<String> classes = table.schema().classNames().get(column.name());
            try {
                fields.add(DataTypes.createStructField(
                        column.name(),
                        ArrowTypes.type(column.type()),
                        true,
                        classes == null ? ArrowTypes.metadata(column.type()) : LabelCodec.metadata(classes)));
            } catch (BadInputException e) {
                throw inColumn(path.toString(), column, e);
            }
        }
        return DataTypes.createStructType(fields);
    }

    private static BadInputException inColumn(String place, ValueType.Field column, BadInputException cause) {
        return new BadInputException(
                "cannot read " + place + ", column '" + column.name() + "': " + cause.getMessage(), cause);
    }

    @Override
    public long bytes() {
        return table.parts(Long.MAX_VALUE).stream().mapToLong(ArrowPart::bytes).sum();
    }

    @Override
    public List<ScanPartition> slices(long targetBytes) {
        return table.parts(targetBytes).stream().<ScanPartition>map(Part::new).toList();
    }

    private record Part(ArrowPart part) implements ScanPartition {
        @Override
        public Rows open(Configuration conf, List<String> columns) {
            TableSchema schema = part.schema();
            List<String> names = schema.names();
            List<ValueType.Field> fields = columns.stream()
                    .map(name -> schema.columns().get(names.indexOf(name)))
                    .toList();
            ArrowRows rows = part.open(conf, columns);
            Iterator<List<@Nullable Object>> converted = new Iterator<>() {
                @Override
                public boolean hasNext() {
                    return rows.hasNext();
                }

                @Override
                public List<@Nullable Object> next() {
                    List<@Nullable Object> row = rows.next();
                    List<@Nullable Object> values = new ArrayList<>(row.size());
                    for (int i = 0; i < row.size(); i++) {
                        try {
                            values.add(ArrowTypes.value(fields.get(i).type(), row.get(i)));
                        } catch (BadInputException e) {
                            throw inColumn(rows.place(), fields.get(i), e);
                        }
                    }
                    return values;
                }
            };
            return new Rows(converted, rows::close);
        }
    }
}
