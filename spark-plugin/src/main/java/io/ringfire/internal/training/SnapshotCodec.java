package io.ringfire.internal.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.train.run.Progress;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.weights.Safetensors;
import java.util.Arrays;
import java.util.stream.Stream;

/** Encodes a snapshot as bytes, to send it between the driver and the ranks. */
final class SnapshotCodec {
    private SnapshotCodec() {}

    static byte[][] pack(Snapshot snapshot) {
        return new byte[][] {
            Safetensors.toBytes(snapshot.weights()),
            Safetensors.toBytes(snapshot.optimizer()),
            Safetensors.toBytes(snapshot.best()),
            Json.write(snapshot.progress()).getBytes(UTF_8)
        };
    }

    static Snapshot unpack(byte[][] parts) {
        return new Snapshot(
                Safetensors.fromBytes(parts[0]),
                Safetensors.fromBytes(parts[1]),
                Safetensors.fromBytes(parts[2]),
                Json.readMeasured(
                        Json.parse(new String(parts[3], UTF_8), "the progress"), Progress.class, "the progress"));
    }

    /** A run's end, with its {@code Trainer.secondsSinceReady} after the last evaluation. */
    static byte[][] pack(Snapshot snapshot, double runSeconds) {
        return Stream.concat(
                        Arrays.stream(pack(snapshot)),
                        Stream.of(Double.toString(runSeconds).getBytes(UTF_8)))
                .toArray(byte[][]::new);
    }

    static double runSeconds(byte[][] parts) {
        return Double.parseDouble(new String(parts[parts.length - 1], UTF_8));
    }
}
