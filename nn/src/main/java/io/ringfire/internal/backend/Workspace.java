package io.ringfire.internal.backend;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Slice;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The device memory of a set of plans. The plans share one arena for their temporary buffers, and share lasting buffers
 * by name.
 */
public final class Workspace implements AutoCloseable {
    private static final double MIB = 1 << 20;

    private final Resources resources = new Resources();
    private final Map<Buffer, Memory> lasting = new HashMap<>();
    private final List<Program> programs = new ArrayList<>();
    private final Backend backend;
    private final Memory shared;

    public Workspace(Backend backend, List<Plan> plans) {
        this.backend = backend;
        long arenaBytes =
                plans.stream().mapToLong(plan -> plan.arena().bytes()).max().orElse(0);
        long lastingBytes = plans.stream()
                .flatMap(plan -> plan.lastingBuffers().stream())
                .distinct()
                .mapToLong(Buffer::bytes)
                .sum();
        long available = backend.availableBytes();
        // Libraries are not asked about a batch that is too large anyway, as they may fail on it in their own way.
        long scratchBytes = arenaBytes + lastingBytes > available
                ? 0
                : plans.stream().mapToLong(backend::workspaceBytes).sum();
        BadInputException.require(
                arenaBytes + scratchBytes + lastingBytes <= available,
                "this worker needs %.0f MiB for activations and workspaces, and %.0f MiB for weights and rows, but %s has %.0f MiB free; lower the batch size or add workers",
                (arenaBytes + scratchBytes) / MIB,
                lastingBytes / MIB,
                backend.description(),
                available / MIB);
        shared = resources.own(backend.allocate(Math.max(arenaBytes, 1)));
    }

    /** A plan that the constructor was not told of gets an arena of its own, if it needs a larger one. */
    public Program compile(Plan plan) {
        plan.lastingBuffers().forEach(this::memoryOf);
        Memory arena = plan.arena().bytes() <= shared.bytes()
                ? shared
                : resources.own(backend.allocate(plan.arena().bytes()));
        Program program = resources.own(backend.compile(
                plan,
                slice -> slice.buffer().lifetime() == Buffer.Lifetime.STEP
                        ? new Location(
                                arena, requireNonNull(plan.arena().offsets().get(slice.buffer())) + slice.byteOffset())
                        : new Location(memoryOf(slice.buffer()), slice.byteOffset())));
        programs.add(program);
        return program;
    }

    /** Whether {@link #compile} would find room for a plan's arena and its workspace. */
    public boolean hasRoomFor(Plan plan) {
        long arenaBytes =
                plan.arena().bytes() <= shared.bytes() ? 0 : plan.arena().bytes();
        return arenaBytes + backend.workspaceBytes(plan) <= backend.availableBytes();
    }

    /** Queues a copy to the start of a lasting slice. */
    public void write(Slice target, ByteBuffer source) {
        memoryOf(target, source).write(target.byteOffset(), source);
    }

    /** Queues a copy from the start of a lasting slice. */
    public Memory.Pending read(Slice source, ByteBuffer target) {
        return memoryOf(source, target).read(source.byteOffset(), target);
    }

    /** Waits for the device, and returns a lasting slice's bytes. */
    public ByteBuffer read(Slice source) {
        ByteBuffer bytes = source.type().allocate(source.elements());
        read(source, bytes).await();
        return bytes;
    }

    /** All the device memory held, programs' scratch space included. */
    public long bytes() {
        return shared.bytes()
                + lasting.values().stream().mapToLong(Memory::bytes).sum()
                + programs.stream().mapToLong(Program::workspaceBytes).sum();
    }

    private Memory memoryOf(Slice slice, ByteBuffer host) {
        if (slice.buffer().lifetime() != Buffer.Lifetime.LASTING || host.remaining() > slice.bytes()) {
            throw new IllegalArgumentException("cannot copy " + host.remaining() + " bytes to or from " + slice);
        }
        return memoryOf(slice.buffer());
    }

    private Memory memoryOf(Buffer buffer) {
        return lasting.computeIfAbsent(buffer, unused -> {
            Memory memory = resources.own(backend.allocate(Math.max(buffer.bytes(), 1)));
            if (!buffer.contents().isEmpty()) {
                memory.write(
                        0,
                        DataType.F64.encode(buffer.contents().stream()
                                .mapToDouble(Double::doubleValue)
                                .toArray()));
            }
            return memory;
        });
    }

    @Override
    public void close() {
        resources.close();
    }
}
