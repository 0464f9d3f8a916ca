package io.ringfire.internal.scoring;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Iterator;
import java.util.List;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.apache.spark.sql.Row;

/** A {@link PredictionFile} as Parquet, with the CSV's columns. The driver writes it, so any file system will do. */
final class ParquetPredictions {
    private static final long ROW_GROUP_BYTES = 32 << 20;

    private ParquetPredictions() {}

    static void write(List<FileField> fields, Iterator<Row> rows, OutputStream out) throws IOException {
        MessageType schema = new MessageType(
                "predictions",
                fields.stream()
                        .flatMap(field -> field.columns().stream().map(name -> type(name, field.kind())))
                        .toList());
        try (ParquetWriter<Group> writer = ExampleParquetWriter.builder(new Target(out))
                .withType(schema)
                .withRowGroupSize(ROW_GROUP_BYTES)
                .withCompressionCodec(CompressionCodecName.SNAPPY)
                .build()) {
            while (rows.hasNext()) {
                writer.write(group(schema, fields, rows.next()));
            }
        }
    }

    private static Type type(String name, FileField.Kind kind) {
        return switch (kind) {
            case TEXT ->
                Types.optional(PrimitiveTypeName.BINARY)
                        .as(LogicalTypeAnnotation.stringType())
                        .named(name);
            case INT -> Types.optional(PrimitiveTypeName.INT32).named(name);
            case LONG -> Types.optional(PrimitiveTypeName.INT64).named(name);
            case FLOAT -> Types.optional(PrimitiveTypeName.FLOAT).named(name);
            case DOUBLE -> Types.optional(PrimitiveTypeName.DOUBLE).named(name);
        };
    }

    private static Group group(MessageType schema, List<FileField> fields, Row row) {
        Group group = new SimpleGroup(schema);
        for (int i = 0, index = 0; i < fields.size(); i++) {
            FileField field = fields.get(i);
            for (int column = 0; column < Math.max(1, field.width()); column++, index++) {
                Object value = field.value(row.get(i), column);
                if (value != null) {
                    switch (field.kind()) {
                        case TEXT -> group.add(index, (String) value);
                        case INT -> group.add(index, (Integer) value);
                        case LONG -> group.add(index, (Long) value);
                        case FLOAT -> group.add(index, (Float) value);
                        case DOUBLE -> group.add(index, (Double) value);
                    }
                }
            }
        }
        return group;
    }

    /** A stream that its owner closes. */
    private static final class Target extends PositionOutputStream implements OutputFile {
        private final OutputStream out;
        private long position;

        Target(OutputStream out) {
            this.out = out;
        }

        @Override
        public void write(int value) throws IOException {
            out.write(value);
            position++;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
            position += length;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public PositionOutputStream create(long blockSizeHint) {
            return this;
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSizeHint) {
            return this;
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }
    }
}
