package io.ringfire.internal.data.source;

import io.ringfire.internal.data.FeatureHints;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.datasets.PixelOrder;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructType;

/** Fixed-width columns as Spark's: bytes are a binary, and other values a number or a flat array. */
final class PackedColumns {
    private PackedColumns() {}

    static StructType schema(RowLayout layout, List<String> classNames) {
        StructType schema = new StructType().add(RowLayout.ID, DataTypes.LongType, false);
        for (Column column : layout.columns()) {
            Metadata metadata = column.role() == Column.Role.LABEL
                    ? LabelCodec.metadata(classNames)
                    : new FeatureHints(
                                    column.shape().isEmpty() ? null : new Shape(column.shape()),
                                    PixelOrder.CHW,
                                    column.rule(),
                                    column.parts())
                            .toMetadata();
            schema = schema.add(column.name(), type(column), false, metadata);
        }
        return schema;
    }

    private static DataType type(Column column) {
        if (column.type() == ElementType.UINT8) {
            return DataTypes.BinaryType;
        }
        DataType element = column.type() == ElementType.INT32 ? DataTypes.IntegerType : DataTypes.FloatType;
        return column.shape().isEmpty() ? element : DataTypes.createArrayType(element, false);
    }

    /** The value that starts at an offset of a little-endian buffer. */
    static Object value(Column column, ByteBuffer source, int offset) {
        ByteBuffer bytes = source.slice(offset, column.width()).order(source.order());
        return switch (column.type()) {
            case UINT8 -> {
                byte[] values = new byte[column.elements()];
                bytes.get(values);
                yield values;
            }
            case INT32 -> {
                int[] values = new int[column.elements()];
                bytes.asIntBuffer().get(values);
                yield column.shape().isEmpty() ? values[0] : UnsafeArrayData.fromPrimitiveArray(values);
            }
            case FLOAT32 -> {
                float[] values = new float[column.elements()];
                bytes.asFloatBuffer().get(values);
                yield column.shape().isEmpty() ? values[0] : UnsafeArrayData.fromPrimitiveArray(values);
            }
        };
    }
}
