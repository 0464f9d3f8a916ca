package io.ringfire.internal.reference;

import io.ringfire.internal.backend.Location;
import io.ringfire.internal.plan.Slice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Function;

/** Reads and writes slices as doubles. */
record SliceValues(Function<Slice, Location> locations) {
    ByteBuffer bytes(Slice slice) {
        Location location = locations.apply(slice);
        return ((ReferenceBackend.HeapMemory) location.memory())
                .buffer()
                .slice((int) location.offset(), (int) slice.bytes())
                .order(ByteOrder.LITTLE_ENDIAN);
    }

    double[] read(Slice slice) {
        return slice.type().decode(bytes(slice));
    }

    void put(Slice slice, long index, double value) {
        slice.type().put(bytes(slice), Math.toIntExact(index * slice.type().bytes()), value);
    }

    void write(Slice slice, double[] values) {
        if (values.length != slice.elements()) {
            throw new IllegalArgumentException(values.length + " values for " + slice);
        }
        bytes(slice).put(slice.type().encode(values));
    }
}
