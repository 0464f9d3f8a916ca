package io.ringfire.internal.weights;

import static io.ringfire.internal.common.BadInputException.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.graph.Shape;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** The safetensors format: the header's length, a JSON header, then each tensor's bytes. */
public final class Safetensors {
    private static final int MAX_HEADER_BYTES = 100_000_000;
    private static final String METADATA = "__metadata__";
    private static final String DIGEST = "ringfire.sha256";

    @SuppressWarnings("IdentifierName") // The format fixes the field names.
    private record Entry(String dtype, List<Integer> shape, List<Long> data_offsets) {
        Entry {
            require(data_offsets.size() == 2, "data_offsets must be two numbers");
        }
    }

    private Safetensors() {}

    /** Equal weights give equal bytes. */
    public static void write(Weights weights, OutputStream out) throws IOException {
        write(weights, Map.of(), out);
    }

    /** The same, with a digest of the tensors in the metadata. Reading checks it. */
    public static void writeWithDigest(Weights weights, OutputStream out) throws IOException {
        write(weights, Map.of(DIGEST, weights.digest()), out);
    }

    private static void write(Weights weights, Map<String, String> notes, OutputStream out) throws IOException {
        // Wider types first, so that every tensor is aligned for readers that map the file.
        List<String> names = weights.tensors().keySet().stream()
                .sorted(Comparator.comparingInt(
                                (String name) -> -weights.get(name).type().bytes())
                        .thenComparing(Comparator.naturalOrder()))
                .toList();
        Map<String, Object> header = new LinkedHashMap<>();
        Map<String, String> metadata = new TreeMap<>(notes);
        metadata.put("format", "pt");
        header.put(METADATA, metadata);
        long offset = 0;
        for (String name : names) {
            TensorData tensor = weights.get(name);
            header.put(
                    name,
                    new Entry(
                            tensor.type().name(),
                            tensor.shape().sizes(),
                            List.of(offset, offset + tensor.byteCount())));
            offset += tensor.byteCount();
        }
        byte[] text = Json.write(header).getBytes(UTF_8);
        int padding = -text.length & 7;
        out.write(DataType.I64
                .allocate(1)
                .putLong(0, text.length + (long) padding)
                .array());
        out.write(text);
        out.write(" ".repeat(padding).getBytes(UTF_8));
        for (String name : names) {
            weights.get(name).writeTo(out);
        }
    }

    public static byte[] toBytes(Weights weights) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try {
            write(weights, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return out.toByteArray();
    }

    public static Weights fromBytes(byte[] bytes) {
        return open(ByteSource.joining(bytes.length, unused -> bytes), bytes.length, "the weights");
    }

    /**
     * Opens a file of {@code size} bytes, and checks its layout and any digest. The tensors stay in the source, and are
     * read from it when they are used.
     */
    public static Weights open(ByteSource file, long size, String what) {
        return open(file, size, what, (name, why) -> {
            throw new BadInputException(what + ": tensor " + name + " " + why);
        });
    }

    /** The same, but a tensor that no network can use goes to {@code unusable}, with the reason. */
    public static Weights open(ByteSource file, long size, String what, BiConsumer<String, String> unusable) {
        require(size >= 8, "%s is not a safetensors file: it has only %d bytes", what, size);
        long headerBytes = file.read(0, 8).getLong();
        require(
                headerBytes >= 2 && headerBytes <= Math.min(MAX_HEADER_BYTES, size - 8),
                "%s is not a safetensors file, or is cut short; save weights with safetensors.torch.save_file",
                what);
        ObjectNode header =
                Json.parse(new String(file.read(8, (int) headerBytes).array(), UTF_8), "the header of " + what);
        JsonNode digest = header.path(METADATA).path(DIGEST);
        header.remove(METADATA);
        List<Map.Entry<String, Entry>> entries = header.properties().stream()
                .map(field -> Map.entry(
                        field.getKey(), Json.read(field.getValue(), Entry.class, what + ", tensor " + field.getKey())))
                .sorted(Comparator.comparingLong((Map.Entry<String, Entry> entry) ->
                                entry.getValue().data_offsets().get(0))
                        .thenComparing(entry -> entry.getValue().data_offsets().get(1)))
                .toList();

        long dataBytes = size - 8 - headerBytes;
        long offset = 0;
        Map<String, TensorData> tensors = new LinkedHashMap<>();
        for (Map.Entry<String, Entry> named : entries) {
            Entry entry = named.getValue();
            DataType type = Arrays.stream(DataType.values())
                    .filter(known -> known.name().equals(entry.dtype()))
                    .findFirst()
                    .orElse(null);
            Shape shape = type == null || entry.shape().contains(0) ? null : new Shape(entry.shape());
            long bytes = type == null || shape == null
                    ? Math.max(0, entry.data_offsets().get(1) - offset)
                    : (long) shape.elements() * type.bytes();
            require(
                    entry.data_offsets().equals(List.of(offset, offset + bytes)),
                    "%s is damaged: tensor %s should lie at bytes [%d, %d] but claims %s",
                    what,
                    named.getKey(),
                    offset,
                    offset + bytes,
                    entry.data_offsets());
            offset += bytes;
            require(offset <= dataBytes, "%s is cut short in tensor %s", what, named.getKey());
            if (type == null || shape == null) {
                unusable.accept(
                        named.getKey(),
                        type == null
                                ? "has the type " + entry.dtype() + ", which is not one of "
                                        + List.of(DataType.values())
                                : "is empty");

            } else {
                tensors.put(named.getKey(), new TensorData(type, shape, file.from(8 + headerBytes + offset - bytes)));
            }
        }
        require(offset == dataBytes, "%s is damaged: %d bytes follow its last tensor", what, dataBytes - offset);
        Weights weights = new Weights(tensors);
        require(
                digest.isMissingNode() || digest.asText().equals(weights.digest()),
                "%s is damaged: its tensors fail their checksum; restore it. If you changed them on purpose, save them without the metadata '%s'",
                what,
                DIGEST);
        return weights;
    }
}
