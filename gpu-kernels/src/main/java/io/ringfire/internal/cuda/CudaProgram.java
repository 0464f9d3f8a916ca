package io.ringfire.internal.cuda;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.backend.Location;
import io.ringfire.internal.backend.Program;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.cuda.kernel.Kernel;
import io.ringfire.internal.cuda.kernel.KernelLaunch;
import io.ringfire.internal.cuda.kernel.Kernels;
import io.ringfire.internal.plan.Arena;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A plan as one CUDA graph for each section. All its steps share one workspace, as they run one after another. */
final class CudaProgram implements Program {
    /** The parts of a backend that its programs use. */
    record Device(
            GpuRuntime runtime, Nvrtc nvrtc, DiskCache cache, Driver.Queue queue, ConvolutionCache convolutions) {}

    private record HandOver(ExchangeStep step, Transfer transfer) {}

    private record Section(Driver.Replay replay, List<HandOver> handOvers) {}

    private final Resources resources = new Resources();
    private final Map<ExchangeStep.Channel, CollectiveCopier> copiers = new EnumMap<>(ExchangeStep.Channel.class);
    private final Device device;
    private final Driver driver;
    private final Function<Slice, Location> locations;
    private final IdentityHashMap<Step, List<KernelLaunch>> launches;
    private final Map<Kernel, Driver.Entry> entries;
    private final long workspaceBytes;
    private final long workspace;
    private final List<Section> sections;
    private boolean closed;

    CudaProgram(Device device, Plan plan, Function<Slice, Location> locations) {
        this.device = device;
        this.locations = locations;
        driver = device.runtime().driver();
        launches = new Kernels(this::address).of(plan);
        List<KernelLaunch> all = plan.steps().stream()
                .flatMap(step -> requireNonNull(launches.get(step)).stream())
                .toList();
        workspaceBytes = workspaceBytes(device, plan, all.stream());
        entries =
                device.runtime().load(all.stream().map(KernelLaunch::kernel).toList(), device.nvrtc(), device.cache());
        workspace = resources.own(driver.new Block(workspaceBytes)).address();
        sections = resources.closeOnFailure(() -> {
            largestExchanges(plan)
                    .forEach((channel, bytes) -> copiers.put(channel, new CollectiveCopier(driver, bytes, resources)));
            List<Section> captured = new ArrayList<>();
            plan.sections().forEach(section -> driver.exclusively(() -> captured.add(capture(section))));
            return captured;
        });
        copiers.values().forEach(copier -> resources.own(copier::stop));
        resources.own(device.queue()::await);
    }

    /** What a program of that plan will hold. Every buffer starts on the same alignment, so offsets do for addresses. */
    static long workspaceBytes(Device device, Plan plan) {
        return workspaceBytes(
                device,
                plan,
                new Kernels(Slice::byteOffset).of(plan).values().stream().flatMap(List::stream));
    }

    private static long workspaceBytes(Device device, Plan plan, Stream<KernelLaunch> launches) {
        return launches.mapToLong(KernelLaunch::scratchBytes)
                .reduce(Math.max(Arena.ALIGNMENT, device.convolutions().prepare(plan)), Math::max);
    }

    /** The pinned memory that each channel needs. */
    static Map<ExchangeStep.Channel, Integer> largestExchanges(Plan plan) {
        Map<ExchangeStep.Channel, Integer> largest = new EnumMap<>(ExchangeStep.Channel.class);
        for (Step step : plan.steps()) {
            if (step instanceof ExchangeStep exchange) {
                largest.merge(
                        exchange.channel(), Math.toIntExact(exchange.values().bytes()), Math::max);
            }
        }
        return largest;
    }

    private Section capture(Plan.Section section) {
        Driver.Queue queue = device.queue();
        List<Runnable> work = new ArrayList<>();
        List<HandOver> handOvers = new ArrayList<>();
        for (Step step : section.steps()) {
            if (step instanceof ConvolutionStep convolution) {
                work.add(device.convolutions().bind(resources, convolution, this::address, workspace));
            } else if (step instanceof ExchangeStep exchange) {
                Driver.Event produced = resources.own(driver.new Event());
                CollectiveCopier copier = requireNonNull(copiers.get(exchange.channel()));
                long address = address(exchange.values());
                work.add(() -> queue.recordInReplays(produced));
                handOvers.add(
                        new HandOver(exchange, collective -> copier.exchange(produced, address, exchange, collective)));
            }
            for (KernelLaunch launch : requireNonNull(launches.get(step))) {
                Driver.Entry entry = requireNonNull(entries.get(launch.kernel()));
                long[] arguments = LongStream.concat(
                                launch.operands().stream()
                                        .mapToLong(slice -> KernelLaunch.isScratch(slice) ? workspace : address(slice)),
                                launch.numbers().stream().mapToLong(Long::longValue))
                        .toArray();
                work.add(() -> queue.launch(entry, arguments));
            }
        }
        return new Section(resources.own(queue.capture(() -> work.forEach(Runnable::run))), handOvers);
    }

    private long address(Slice slice) {
        Location location = locations.apply(slice);
        return ((CudaMemory) location.memory()).address(location.offset(), slice.bytes());
    }

    @Override
    public void launch(int section, BiConsumer<ExchangeStep, Transfer> handOver) {
        if (closed) {
            throw new IllegalStateException("a program was launched after it was closed");
        }
        device.queue().launch(sections.get(section).replay());
        for (HandOver each : sections.get(section).handOvers()) {
            handOver.accept(each.step(), each.transfer());
        }
    }

    @Override
    public long workspaceBytes() {
        return workspaceBytes;
    }

    @Override
    public void close() {
        closed = true;
        resources.close();
    }
}
