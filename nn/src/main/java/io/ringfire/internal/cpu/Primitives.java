package io.ringfire.internal.cpu;

import com.sun.jna.Pointer;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * Creates and owns the oneDNN primitives of one program. Each is strict fp32 and single-threaded. Steps of equal sizes
 * share them.
 */
final class Primitives implements AutoCloseable {
    private static final AtomicLong LIVE_HANDLES = new AtomicLong();

    private interface Maker {
        int make(long[] result);
    }

    private interface Destroyer {
        int destroy(long handle);
    }

    private record Reorder(long from, long to) {}

    private record Convolution(ConvolutionStep.Pass pass, ConvolutionStep.Geometry geometry) {}

    private final Map<String, Long> layouts = new HashMap<>();
    private final Map<Reorder, Primitive> reorders = new HashMap<>();
    private final Map<Convolution, Primitive> convolutions = new HashMap<>();
    private final Resources handles = new Resources();
    private final SharedScratch scratch;
    private final long engine;
    private final long attributes;
    private final long[] streams;

    Primitives(int workers, SharedScratch scratch) {
        this.scratch = scratch;
        engine = own(
                "open the CPU",
                result -> Dnnl.dnnl_engine_create(result, Dnnl.ENGINE_CPU, 0),
                Dnnl::dnnl_engine_destroy);
        attributes = handles.closeOnFailure(this::strictAttributes);
        streams = handles.closeOnFailure(
                () -> IntStream.range(0, workers).mapToLong(worker -> stream()).toArray());
    }

    /** The oneDNN objects that this JVM holds. */
    static long liveHandles() {
        return LIVE_HANDLES.get();
    }

    private long stream() {
        return own(
                "open a stream",
                result -> Dnnl.dnnl_stream_create(result, engine, Dnnl.STREAM_IN_ORDER),
                Dnnl::dnnl_stream_destroy);
    }

    private long strictAttributes() {
        long made = own("make attributes", Dnnl::dnnl_primitive_attr_create, Dnnl::dnnl_primitive_attr_destroy);
        Dnnl.check(Dnnl.dnnl_primitive_attr_set_scratchpad_mode(made, Dnnl.SCRATCHPAD_USER), "take a scratchpad");
        Dnnl.check(Dnnl.dnnl_primitive_attr_set_fpmath_mode(made, Dnnl.FPMATH_STRICT), "keep to fp32");
        return made;
    }

    /** The layout of a dense channels-last tensor or filter. */
    long dense(Domain shape) {
        return channelsLast(shape, shape.c());
    }

    /** A channels-last layout whose pixels lie {@code pitch} elements apart. */
    long channelsLast(Domain shape, long pitch) {
        return strided(sizes(shape), new long[] {pitch * shape.w() * shape.h(), 1, pitch * shape.w(), pitch});
    }

    /** The layout in which a plan keeps a filter. */
    long plainFilter(ConvolutionStep.Geometry geometry) {
        Domain filter = geometry.filter();
        if (geometry.groups() == 1) {
            return dense(filter);
        }
        long line = (long) filter.w() * filter.c();
        return strided(
                filterSizes(geometry),
                new long[] {filter.points() / geometry.groups(), filter.h() * line, 1, line, filter.c()});
    }

    /** Groups, if there are several, are an axis of their own. */
    private static long[] filterSizes(ConvolutionStep.Geometry geometry) {
        Domain filter = geometry.filter();
        int groups = geometry.groups();
        return groups == 1
                ? sizes(filter)
                : new long[] {groups, filter.n() / groups, filter.c(), filter.h(), filter.w()};
    }

    private long strided(long[] sizes, long[] strides) {
        return layout(
                "sizes " + Arrays.toString(sizes) + " with strides " + Arrays.toString(strides),
                result -> Dnnl.dnnl_memory_desc_create_with_strides(result, sizes.length, sizes, Dnnl.F32, strides));
    }

    private long anyLayout(long[] sizes) {
        return layout(
                "sizes " + Arrays.toString(sizes),
                result ->
                        Dnnl.dnnl_memory_desc_create_with_tag(result, sizes.length, sizes, Dnnl.F32, Dnnl.FORMAT_ANY));
    }

    /** {@code description} tells the layout from every other. */
    private long layout(String description, Maker maker) {
        return layouts.computeIfAbsent(
                description, unused -> own("describe " + description, maker, Dnnl::dnnl_memory_desc_destroy));
    }

    /** Whether {@link #outputChannels} can cut a filter's layout every {@code part.n()} channels. */
    boolean canCut(long layout, Domain part) {
        long[] result = new long[1];
        long[] offsets = {part.n(), 0, 0, 0};
        return Dnnl.dnnl_memory_desc_create_submemory(result, layout, sizes(part), offsets) == Dnnl.SUCCESS
                && Dnnl.dnnl_memory_desc_destroy(result[0]) == Dnnl.SUCCESS;
    }

    /** Part of a filter's layout, from an output channel on. It is used with the whole filter's address. */
    long outputChannels(long layout, Domain part, int first) {
        return layout(
                part + " from channel " + first + " of layout " + layout,
                result -> Dnnl.dnnl_memory_desc_create_submemory(
                        result, layout, sizes(part), new long[] {first, 0, 0, 0}));
    }

    private static long[] sizes(Domain shape) {
        return new long[] {shape.n(), shape.c(), shape.h(), shape.w()};
    }

    /** A copy between layouts. Its arguments are the source and the target. */
    Primitive reorder(long from, long to) {
        return reorders.computeIfAbsent(new Reorder(from, to), unused -> newReorder(from, to));
    }

    private Primitive newReorder(long from, long to) {
        long descriptor = descriptor(
                "plan a change of layout",
                result -> Dnnl.dnnl_reorder_primitive_desc_create(result, from, engine, to, engine, attributes));
        return new Primitive(descriptor, Dnnl.ARG_SRC, Dnnl.ARG_DST);
    }

    /** One pass of a convolution. Its arguments are x, w and y, of which w has a layout of oneDNN's choice. */
    Primitive convolution(ConvolutionStep.Pass pass, ConvolutionStep.Geometry geometry) {
        return convolutions.computeIfAbsent(new Convolution(pass, geometry), unused -> newConvolution(pass, geometry));
    }

    private Primitive newConvolution(ConvolutionStep.Pass pass, ConvolutionStep.Geometry geometry) {
        long x = dense(geometry.input());
        long w = anyLayout(filterSizes(geometry));
        long y = dense(geometry.output());
        long[] strides = {geometry.height().stride(), geometry.width().stride()};
        long[] gaps = {gap(geometry.height()), gap(geometry.width())};
        long[] padding = {geometry.height().padding(), geometry.width().padding()};
        String purpose = "plan " + pass + " of " + geometry;
        int direct = Dnnl.CONVOLUTION_DIRECT;
        long forward = descriptor(
                purpose,
                result -> Dnnl.dnnl_convolution_forward_primitive_desc_create(
                        result,
                        engine,
                        Dnnl.FORWARD_TRAINING,
                        direct,
                        x,
                        w,
                        0,
                        y,
                        strides,
                        gaps,
                        padding,
                        padding,
                        attributes));
        return switch (pass) {
            case FORWARD -> new Primitive(forward, Dnnl.ARG_SRC, Dnnl.ARG_WEIGHTS, Dnnl.ARG_DST);
            case DATA_GRADIENT -> {
                long backward = descriptor(
                        purpose,
                        result -> Dnnl.dnnl_convolution_backward_data_primitive_desc_create(
                                result, engine, direct, x, w, y, strides, gaps, padding, padding, forward, attributes));
                yield new Primitive(backward, Dnnl.ARG_DIFF_SRC, Dnnl.ARG_WEIGHTS, Dnnl.ARG_DIFF_DST);
            }
            case FILTER_GRADIENT -> {
                long backward = descriptor(
                        purpose,
                        result -> Dnnl.dnnl_convolution_backward_weights_primitive_desc_create(
                                result,
                                engine,
                                direct,
                                x,
                                w,
                                0,
                                y,
                                strides,
                                gaps,
                                padding,
                                padding,
                                forward,
                                attributes));
                yield new Primitive(backward, Dnnl.ARG_SRC, Dnnl.ARG_DIFF_WEIGHTS, Dnnl.ARG_DIFF_DST);
            }
        };
    }

    /** oneDNN counts the elements between two taps. */
    private static int gap(Window window) {
        return window.size() == 1 ? 0 : window.dilation() - 1;
    }

    private long descriptor(String purpose, Maker maker) {
        return own(purpose, maker, Dnnl::dnnl_primitive_desc_destroy);
    }

    private long own(String purpose, Maker maker, Destroyer destroyer) {
        long[] result = new long[1];
        Dnnl.check(Dnnl.onThisThread(() -> maker.make(result)), purpose);
        LIVE_HANDLES.incrementAndGet();
        handles.own(() -> {
            Dnnl.check(destroyer.destroy(result[0]), "free an object");
            LIVE_HANDLES.decrementAndGet();
        });
        return result[0];
    }

    @Override
    public void close() {
        handles.close();
    }

    /** Generated code that several workers may run at once, each on its own addresses. */
    final class Primitive {
        private final long descriptor;
        private final long handle;
        private final int[] numbers;
        private final long[][] arguments = new long[streams.length][];

        private Primitive(long descriptor, int... tensors) {
            this.descriptor = descriptor;
            handle = own(
                    "generate code",
                    result -> Dnnl.dnnl_primitive_create(result, descriptor),
                    Dnnl::dnnl_primitive_destroy);
            numbers = IntStream.concat(Arrays.stream(tensors), IntStream.of(Dnnl.ARG_SCRATCHPAD))
                    .toArray();
            scratch.reserve(SharedScratch.Use.SCRATCHPAD, bytes(tensors.length));
            Arrays.setAll(arguments, worker -> bind());
        }

        private long[] bind() {
            long[] pairs = new long[2 * numbers.length];
            for (int i = 0; i < numbers.length; i++) {
                long layout = layout(i);
                pairs[2 * i] = numbers[i];
                pairs[2 * i + 1] = own(
                        "wrap memory",
                        result -> Dnnl.dnnl_memory_create(result, layout, engine, 0),
                        Dnnl::dnnl_memory_destroy);
            }
            return pairs;
        }

        long layout(int argument) {
            return Dnnl.dnnl_primitive_desc_query_md(descriptor, Dnnl.QUERY_ARGUMENT_LAYOUT, numbers[argument]);
        }

        /** oneDNN's name for the code that it chose. */
        String implementation() {
            long[] name = new long[1];
            Dnnl.check(Dnnl.dnnl_primitive_desc_query(descriptor, Dnnl.QUERY_IMPLEMENTATION, 0, name), "name its code");
            return new Pointer(name[0]).getString(0);
        }

        long bytes(int argument) {
            return Dnnl.dnnl_memory_desc_get_size(layout(argument));
        }

        void run(int worker, long... addresses) {
            long[] pairs = arguments[worker];
            for (int i = 0; i < numbers.length; i++) {
                long address =
                        i < addresses.length ? addresses[i] : scratch.address(SharedScratch.Use.SCRATCHPAD, worker);
                Dnnl.check(Dnnl.dnnl_memory_set_data_handle(pairs[2 * i + 1], address), "take an address");
            }
            Dnnl.check(
                    Dnnl.onThisThread(
                            () -> Dnnl.dnnl_primitive_execute(handle, streams[worker], numbers.length, pairs)),
                    "run a primitive");
        }
    }
}
