package io.ringfire.internal.report.tracking;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.common.Protobuf;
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

    /** Opens each file. */
    static Protobuf version(long millis) {
        return at(millis).string(FILE_VERSION, "brain.Event:2");
    }

    static Protobuf scalar(Scalar scalar) {
        return summary(
                scalar.millis(),
                scalar.position(),
                new Protobuf().string(VALUE_TAG, scalar.name()).float32(VALUE_NUMBER, scalar.value()));
    }

    /** A table for the Text tab, which reads Markdown. */
    static Protobuf table(String tag, Map<String, String> rows, long millis) {
        String text = rows.entrySet().stream()
                .map(row -> "| " + plain(row.getKey()) + " | " + plain(row.getValue()) + " |\n")
                .collect(Collectors.joining("", "| Param | Value |\n|---|---|\n", ""));
        return summary(
                millis,
                0,
                new Protobuf()
                        .string(VALUE_TAG, tag)
                        .message(
                                VALUE_TENSOR,
                                new Protobuf().integer(TENSOR_TYPE, TYPE_STRING).string(TENSOR_STRINGS, text))
                        .message(
                                VALUE_METADATA,
                                new Protobuf().message(METADATA_PLUGIN, new Protobuf().string(PLUGIN_NAME, "text"))));
    }

    /** With what Markdown or HTML would interpret as character references. */
    private static String plain(String text) {
        return text.codePoints()
                .mapToObj(c -> "\\`*_[]<>&|\r\n".indexOf(c) < 0 ? Character.toString(c) : "&#" + c + ";")
                .collect(Collectors.joining());
    }

    private static Protobuf at(long millis) {
        return new Protobuf().float64(WALL_TIME, millis / 1e3);
    }

    private static Protobuf summary(long millis, long step, Protobuf value) {
        return at(millis).integer(STEP, step).message(SUMMARY, new Protobuf().message(SUMMARY_VALUE, value));
    }

    static void write(Protobuf event, OutputStream out) throws IOException {
        writeChecked(DataType.I64.allocate(1).putLong(event.size()).array(), out);
        writeChecked(event.toBytes(), out);
    }

    private static void writeChecked(byte[] bytes, OutputStream out) throws IOException {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        int masked = Integer.rotateRight((int) crc.getValue(), 15) + 0xa282ead8;
        out.write(bytes);
        out.write(DataType.I32.allocate(1).putInt(masked).array());
    }
}
