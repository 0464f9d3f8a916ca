package io.ringfire.internal.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.train.run.Progress;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Spool;
import io.ringfire.internal.weights.Weights;
import java.io.IOException;
import java.io.OutputStream;

/**
 * What rank 0 sends the driver when training is over: the length of a JSON header, that header, and a safetensors file.
 *
 * @param seconds see {@code Trainer.secondsSinceReady}
 */
record RunEnd(Weights weights, Progress progress, double seconds) {
    private static final String WHAT = "the result of rank 0";

    private record Head(Progress progress, double seconds) {}

    void writeTo(OutputStream out) throws IOException {
        byte[] head = Json.write(new Head(progress, seconds)).getBytes(UTF_8);
        out.write(DataType.I32.encode(head.length).array());
        out.write(head);
        Safetensors.writeWithDigest(weights, out);
    }

    static RunEnd read(Spool bytes) {
        int length = bytes.read(0, Integer.BYTES).getInt();
        String json = new String(bytes.read(Integer.BYTES, length).array(), UTF_8);
        Head head = Json.readMeasured(Json.parse(json, WHAT), Head.class, WHAT);
        long start = (long) Integer.BYTES + length;
        return new RunEnd(
                Safetensors.open(bytes.from(start), bytes.size() - start, WHAT), head.progress(), head.seconds());
    }
}
