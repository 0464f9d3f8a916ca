package io.ringfire.internal.report.tracking;

import com.google.protobuf.CodedOutputStream;
import io.ringfire.internal.common.DataType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;

/** TensorBoard's {@code Event} messages, and the TFRecord framing around each. */
final class Events {
    private static final int WALL_TIME = 1;
    private static final int STEP = 2;
    private static final int FILE_VERSION = 3;
    private static final int SUMMARY = 5;
    private static final int SUMMARY_VALUE = 1;
    private static final int VALUE_TAG = 1;
    private static final int VALUE_NUMBER = 2;
    private static final int VALUE_TENSOR = 8;
    private static final int VALUE_METADATA = 9;
    private static final int METADATA_PLUGIN = 1;
    private static final int PLUGIN_NAME = 1;
    private static final int TENSOR_TYPE = 1;
    private static final int TENSOR_STRINGS = 8;
    private static final int TYPE_STRING = 7;

    private Events() {}

    private interface Fields {
        void write(CodedOutputStream out) throws IOException;
    }

    /** Opens each file. */
    static byte[] version(long millis) throws IOException {
        return event(millis, out -> out.writeString(FILE_VERSION, "brain.Event:2"));
    }

    static byte[] scalar(Scalar scalar) throws IOException {
        return summary(scalar.millis(), scalar.position(), out -> {
            out.writeString(VALUE_TAG, scalar.name());
            out.writeFloat(VALUE_NUMBER, (float) scalar.value());
        });
    }

    /** A table for the Text tab, which reads Markdown. */
    static byte[] table(String tag, Map<String, String> rows, long millis) throws IOException {
        String text = rows.entrySet().stream()
                .map(row -> "| " + plain(row.getKey()) + " | " + plain(row.getValue()) + " |\n")
                .collect(Collectors.joining("", "| Param | Value |\n|---|---|\n", ""));
        byte[] tensor = message(out -> {
            out.writeEnum(TENSOR_TYPE, TYPE_STRING);
            out.writeString(TENSOR_STRINGS, text);
        });
        byte[] plugin = message(out -> out.writeString(PLUGIN_NAME, "text"));
        return summary(millis, 0, out -> {
            out.writeString(VALUE_TAG, tag);
            out.writeByteArray(VALUE_TENSOR, tensor);
            out.writeByteArray(VALUE_METADATA, message(metadata -> metadata.writeByteArray(METADATA_PLUGIN, plugin)));
        });
    }

    /** With what Markdown or HTML would interpret as character references. */
    private static String plain(String text) {
        return text.codePoints()
                .mapToObj(c -> "\\`*_[]<>&|\r\n".indexOf(c) < 0 ? Character.toString(c) : "&#" + c + ";")
                .collect(Collectors.joining());
    }

    private static byte[] event(long millis, Fields others) throws IOException {
        return message(out -> {
            out.writeDouble(WALL_TIME, millis / 1e3);
            others.write(out);
        });
    }

    private static byte[] summary(long millis, long step, Fields value) throws IOException {
        return event(millis, out -> {
            out.writeInt64(STEP, step);
            out.writeByteArray(SUMMARY, message(summary -> summary.writeByteArray(SUMMARY_VALUE, message(value))));
        });
    }

    private static byte[] message(Fields fields) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes);
        fields.write(out);
        out.flush();
        return bytes.toByteArray();
    }

    static void write(byte[] event, OutputStream out) throws IOException {
        writeChecked(DataType.I64.allocate(1).putLong(event.length).array(), out);
        writeChecked(event, out);
    }

    private static void writeChecked(byte[] bytes, OutputStream out) throws IOException {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        int masked = Integer.rotateRight((int) crc.getValue(), 15) + 0xa282ead8;
        out.write(bytes);
        out.write(DataType.I32.allocate(1).putInt(masked).array());
    }
}
