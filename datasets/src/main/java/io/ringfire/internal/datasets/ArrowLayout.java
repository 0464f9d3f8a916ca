package io.ringfire.internal.datasets;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * How rows lie in an Arrow file; the writer and the reader share it. Field 0 is the id and field i + 1 is column i. No
 * value is null, so validity buffers are empty and each field has one buffer of values in each record batch. A sparse column is of Arrow's binary type
 * instead: the offsets of its rows, and then the rows without the zeros at their ends.
 */
final class ArrowLayout {
    /** Values have a checksum for each page, so that a small read verifies little more than it asked for. */
    static final int PAGE_BYTES = 16 << 10;

    static final String ROWS_KEY = "ringfire.rows";
    static final String BATCH_ROWS_KEY = "ringfire.batchRows";
    static final String CHECKSUMS_KEY = "ringfire.checksums";
    static final String MAGIC = "ARROW1";

    private final List<Field> fields = new ArrayList<>();
    private final int[] widths;

    ArrowLayout(RowLayout layout) {
        fields.add(Field.notNullable(RowLayout.ID, new ArrowType.Int(64, true)));
        layout.columns().forEach(column -> fields.add(field(column)));
        widths = IntStream.concat(
                        IntStream.of(Long.BYTES), layout.columns().stream().mapToInt(Column::width))
                .toArray();
    }

    private static Field field(Column column) {
        ArrowType element = switch (column.type()) {
            case UINT8 -> new ArrowType.Int(8, false);
            case INT32 -> new ArrowType.Int(32, true);
            case FLOAT32 -> new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE);
        };
        if (column.sparseSize() > 0) {
            return Field.notNullable(column.name(), new ArrowType.Binary());
        }
        if (column.shape().isEmpty()) {
            return Field.notNullable(column.name(), element);
        }
        Map<String, String> tensor = new LinkedHashMap<>();
        tensor.put("ARROW:extension:name", "arrow.fixed_shape_tensor");
        tensor.put(
                "ARROW:extension:metadata",
                "{\"shape\":" + column.shape().toString().replace(" ", "") + "}");
        FieldType list = new FieldType(false, new ArrowType.FixedSizeList(column.elements()), null, tensor);
        return new Field(column.name(), list, List.of(Field.nullable("item", element)));
    }

    Schema schema() {
        return new Schema(fields);
    }

    int fields() {
        return widths.length;
    }

    /** A field's bytes in one row. */
    int width(int field) {
        return widths[field];
    }

    boolean isSparse(int field) {
        return fields.get(field).getType() instanceof ArrowType.Binary;
    }

    /** Where the values of a sparse field start, after its offsets. Arrow aligns each buffer to 8 bytes. */
    static int offsetBytes(int rows) {
        return (rows + 2) / 2 * Long.BYTES;
    }

    /** The most bytes that a field has in a record batch, offsets included. */
    int capacity(int field, int rows) {
        return rows * widths[field] + (isSparse(field) ? offsetBytes(rows) : 0);
    }

    String name(int field) {
        return fields.get(field).getName();
    }

    /** The lengths of a field's nodes in one row: a scalar has one node, a tensor has the list's and the values'. */
    int[] nodeLengths(int field) {
        return fields.get(field).getType() instanceof ArrowType.FixedSizeList list
                ? new int[] {1, list.getListSize()}
                : new int[] {1};
    }

    /** Where each field's values are among a record batch's buffers: after a validity buffer for each of its nodes. */
    int[] valueBuffers() {
        int[] indices = new int[fields()];
        int index = -1;
        for (int field = 0; field < indices.length; field++) {
            index += nodeLengths(field).length + (isSparse(field) ? 2 : 1);
            indices[field] = index;
        }
        return indices;
    }

    /** How many checksums the first fields of a record batch have. A sparse field has one for each page that it could fill. */
    int pages(int firstFields, int rows) {
        int pages = 0;
        for (int field = 0; field < firstFields; field++) {
            pages += (capacity(field, rows) + PAGE_BYTES - 1) / PAGE_BYTES;
        }
        return pages;
    }

    static int checksum(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.duplicate());
        return (int) crc.getValue();
    }
}
