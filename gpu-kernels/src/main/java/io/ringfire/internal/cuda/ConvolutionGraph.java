package io.ringfire.internal.cuda;

import io.ringfire.internal.common.Resources;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One convolution in cuDNN's graph API: the engines that cuDNN offers for it, and their plans. One thread at a time. */
final class ConvolutionGraph implements AutoCloseable {
    // The numbers below are from cudnn_graph.h: first cudnnBackendDescriptorType_t.
    private static final int CONVOLUTION = 1;
    private static final int ENGINE = 2;
    private static final int ENGINECFG = 3;
    private static final int ENGINEHEUR = 4;
    private static final int EXECUTION_PLAN = 5;
    private static final int KNOB_CHOICE = 7;
    private static final int OPERATIONGRAPH = 15;
    private static final int VARIANT_PACK = 16;
    private static final int TENSOR = 17;

    // cudnnBackendAttributeName_t
    private static final int CONVOLUTION_COMP_TYPE = 100;
    private static final int CONVOLUTION_CONV_MODE = 101;
    private static final int CONVOLUTION_DILATIONS = 102;
    private static final int CONVOLUTION_FILTER_STRIDES = 103;
    private static final int CONVOLUTION_POST_PADDINGS = 104;
    private static final int CONVOLUTION_PRE_PADDINGS = 105;
    private static final int CONVOLUTION_SPATIAL_DIMS = 106;
    private static final int ENGINEHEUR_MODE = 200;
    private static final int ENGINEHEUR_OPERATION_GRAPH = 201;
    private static final int ENGINEHEUR_RESULTS = 202;
    private static final int ENGINECFG_ENGINE = 300;
    private static final int ENGINECFG_KNOB_CHOICES = 302;
    private static final int EXECUTION_PLAN_ENGINE_CONFIG = 401;
    private static final int EXECUTION_PLAN_WORKSPACE_SIZE = 402;
    private static final int EXECUTION_PLAN_JSON_REPRESENTATION = 405;
    private static final int KNOB_CHOICE_KNOB_TYPE = 600;
    private static final int KNOB_CHOICE_KNOB_VALUE = 601;
    private static final int OPERATIONGRAPH_OPS = 801;
    private static final int TENSOR_BYTE_ALIGNMENT = 900;
    private static final int TENSOR_DATA_TYPE = 901;
    private static final int TENSOR_DIMENSIONS = 902;
    private static final int TENSOR_STRIDES = 903;
    private static final int TENSOR_UNIQUE_ID = 906;
    private static final int VARIANT_PACK_UNIQUE_IDS = 1000;
    private static final int VARIANT_PACK_DATA_POINTERS = 1001;
    private static final int VARIANT_PACK_WORKSPACE = 1003;
    private static final int ENGINE_OPERATION_GRAPH = 1300;
    private static final int ENGINE_GLOBAL_INDEX = 1301;
    private static final int ENGINE_NUMERICAL_NOTE = 1303;
    private static final int ENGINE_BEHAVIOR_NOTE = 1305;

    private static final int DATA_FLOAT = 0;
    private static final int DATA_BFLOAT16 = 9;
    private static final int CROSS_CORRELATION = 1;
    private static final int NOTE_TENSOR_CORE = 0;
    private static final int NOTE_RUNTIME_COMPILATION = 0;
    private static final int GENERIC_ENGINE = 0;
    private static final int MAX_KNOBS = 32;

    private static final int X = 1;
    private static final int W = 2;
    private static final int Y = 3;

    /** cuDNN's two lists of engines. */
    enum Heuristics {
        RECOMMENDED(3),
        FALLBACK(2);

        private final int mode;

        Heuristics(int mode) {
            this.mode = mode;
        }
    }

    /**
     * An engine with its knobs set, which may still refuse to build.
     *
     * @param notes of {@code cudnnBackendNumericalNote_t}
     * @param compiles whether building it runs a compiler
     */
    record Offer(Cudnn.Descriptor config, long index, List<Integer> notes, boolean compiles) {
        boolean usesTensorCores() {
            return notes.contains(NOTE_TENSOR_CORE);
        }

        /** The generic engine takes any convolution, and is tuned for none. */
        boolean isGeneric() {
            return index == GENERIC_ENGINE;
        }
    }

    /** A pass's descriptor type, and the names of its attributes. */
    private record Operation(int type, int alpha, int beta, int convolution, int x, int w, int y) {
        static Operation of(ConvolutionStep.Pass pass) {
            return switch (pass) {
                case FORWARD -> new Operation(10, 700, 701, 702, 704, 703, 705);
                case DATA_GRADIENT -> new Operation(12, 706, 707, 708, 710, 709, 711);
                case FILTER_GRADIENT -> new Operation(11, 712, 713, 714, 716, 715, 717);
            };
        }
    }

    /** Descriptors refer to each other, so all of them live as long as the graph. */
    private final Resources descriptors = new Resources();

    private final Cudnn cudnn;
    private final Cudnn.Target target;
    private final ConvolutionKey convolution;
    private final Cudnn.Descriptor graph;

    ConvolutionGraph(Cudnn cudnn, Cudnn.Target target, ConvolutionKey convolution) {
        this.cudnn = cudnn;
        this.target = target;
        this.convolution = convolution;
        graph = descriptors.closeOnFailure(this::operationGraph);
    }

    ConvolutionKey convolution() {
        return convolution;
    }

    /** Returns what queues a plan on those addresses. It works until the owner is closed. */
    static Runnable bind(
            Cudnn.Handle handle, ConvolutionPlan plan, Resources owner, long x, long w, long y, long workspace) {
        Cudnn.Descriptor pack = handle.create(VARIANT_PACK, owner)
                .set(VARIANT_PACK_UNIQUE_IDS, Cudnn.INT64, X, W, Y)
                .set(VARIANT_PACK_DATA_POINTERS, Cudnn.VOID_PTR, x, w, y)
                .set(VARIANT_PACK_WORKSPACE, Cudnn.VOID_PTR, workspace)
                .finish();
        return () -> handle.execute(plan.descriptor(), pack);
    }

    /** No attribute counts the groups: cuDNN divides the input's channels by the filter's. */
    private Cudnn.Descriptor operationGraph() {
        ConvolutionStep.Geometry geometry = convolution.geometry();
        Window height = geometry.height();
        Window width = geometry.width();
        Cudnn.Descriptor window = create(CONVOLUTION)
                .set(CONVOLUTION_COMP_TYPE, Cudnn.DATA_TYPE, DATA_FLOAT)
                .set(CONVOLUTION_CONV_MODE, Cudnn.CONVOLUTION_MODE, CROSS_CORRELATION)
                .set(CONVOLUTION_SPATIAL_DIMS, Cudnn.INT64, 2)
                .set(CONVOLUTION_DILATIONS, Cudnn.INT64, dilation(height), dilation(width))
                .set(
                        CONVOLUTION_FILTER_STRIDES,
                        Cudnn.INT64,
                        stride(height, geometry.input().h()),
                        stride(width, geometry.input().w()))
                .set(CONVOLUTION_POST_PADDINGS, Cudnn.INT64, height.padding(), width.padding())
                .set(CONVOLUTION_PRE_PADDINGS, Cudnn.INT64, height.padding(), width.padding())
                .finish();
        Cudnn.Descriptor x = tensor(X, geometry.input());
        Cudnn.Descriptor w = tensor(W, geometry.filter());
        Cudnn.Descriptor y = tensor(Y, geometry.output());
        Operation names = Operation.of(convolution.pass());
        Cudnn.Descriptor operation = create(names.type())
                .set(names.alpha(), Cudnn.FLOAT, Float.floatToIntBits(1))
                .set(names.beta(), Cudnn.FLOAT, Float.floatToIntBits(0))
                .set(names.convolution(), window)
                .set(names.x(), x)
                .set(names.w(), w)
                .set(names.y(), y)
                .finish();
        return target.aim(Cudnn.Role.GRAPH, create(OPERATIONGRAPH))
                .set(OPERATIONGRAPH_OPS, operation)
                .finish();
    }

    /** A window that fills its axis never moves, and more engines take a stride of 1. */
    private static int stride(Window window, int length) {
        return length + 2L * window.padding() == window.span() ? 1 : window.stride();
    }

    /** Likewise a single tap is not dilated. */
    private static int dilation(Window window) {
        return window.size() == 1 ? 1 : window.dilation();
    }

    /** Sizes go in NCHW order. The strides make it channels-last, and are a dense tensor's even on axes of size 1. */
    private Cudnn.Descriptor tensor(int uid, Domain shape) {
        int type = switch (convolution.type()) {
            case F32 -> DATA_FLOAT;
            case BF16 -> DATA_BFLOAT16;
            default ->
                throw new IllegalArgumentException(
                        "the CUDA backend convolves fp32 and bf16, not " + convolution.type());
        };
        long row = (long) shape.w() * shape.c();
        return create(TENSOR)
                .set(TENSOR_DATA_TYPE, Cudnn.DATA_TYPE, type)
                .set(TENSOR_DIMENSIONS, Cudnn.INT64, shape.n(), shape.c(), shape.h(), shape.w())
                .set(TENSOR_STRIDES, Cudnn.INT64, shape.h() * row, 1, row, shape.c())
                .set(TENSOR_UNIQUE_ID, Cudnn.INT64, uid)
                .set(TENSOR_BYTE_ALIGNMENT, Cudnn.INT64, 16)
                .finish();
    }

    /** One of cuDNN's lists, in its order. If cuDNN refuses to make the list, it is empty. */
    List<Offer> offers(Heuristics list, Consumer<String> onRefusal) {
        Cudnn.Descriptor heuristics = target.aim(Cudnn.Role.HEURISTICS, create(ENGINEHEUR))
                .set(ENGINEHEUR_OPERATION_GRAPH, graph)
                .set(ENGINEHEUR_MODE, Cudnn.HEUR_MODE, list.mode);
        Optional<String> refusal = heuristics.refusal();
        refusal.ifPresent(onRefusal);
        int count = refusal.isPresent() ? 0 : heuristics.countDescriptors(ENGINEHEUR_RESULTS);
        if (count == 0) {
            return List.of();
        }
        List<Cudnn.Descriptor> empty =
                Stream.generate(() -> create(ENGINECFG)).limit(count).toList();
        return heuristics.getDescriptors(ENGINEHEUR_RESULTS, empty).stream()
                .map(this::describe)
                .toList();
    }

    /** Needs no list, so it does not matter where, or whether, the heuristics offer that engine. */
    Offer offerOf(Engine engine) {
        Cudnn.Descriptor plain = target.aim(Cudnn.Role.ENGINE, create(ENGINE))
                .set(ENGINE_OPERATION_GRAPH, graph)
                .set(ENGINE_GLOBAL_INDEX, Cudnn.INT64, engine.index())
                .finish();
        Cudnn.Descriptor[] knobs = engine.knobs().entrySet().stream()
                .map(knob -> create(KNOB_CHOICE)
                        .set(KNOB_CHOICE_KNOB_TYPE, Cudnn.KNOB_TYPE, knob.getKey())
                        .set(KNOB_CHOICE_KNOB_VALUE, Cudnn.INT64, knob.getValue())
                        .finish())
                .toArray(Cudnn.Descriptor[]::new);
        Cudnn.Descriptor config = create(ENGINECFG).set(ENGINECFG_ENGINE, plain);
        if (knobs.length > 0) {
            config.set(ENGINECFG_KNOB_CHOICES, knobs);
        }
        return describe(config.finish());
    }

    private Offer describe(Cudnn.Descriptor config) {
        try (Cudnn.Descriptor engine = cudnn.new Descriptor(ENGINE)) {
            config.getDescriptors(ENGINECFG_ENGINE, List.of(engine));
            return new Offer(
                    config,
                    engine.get(ENGINE_GLOBAL_INDEX, Cudnn.INT64),
                    engine.getEnums(ENGINE_NUMERICAL_NOTE, Cudnn.NUMERICAL_NOTE),
                    engine.getEnums(ENGINE_BEHAVIOR_NOTE, Cudnn.BEHAVIOR_NOTE).contains(NOTE_RUNTIME_COMPILATION));
        }
    }

    Engine engineOf(Offer offer) {
        try (Resources spare = new Resources()) {
            List<Cudnn.Descriptor> empty = Stream.generate(() -> spare.own(cudnn.new Descriptor(KNOB_CHOICE)))
                    .limit(MAX_KNOBS)
                    .toList();
            Map<Integer, Long> knobs = new HashMap<>();
            for (Cudnn.Descriptor knob : offer.config().getDescriptors(ENGINECFG_KNOB_CHOICES, empty)) {
                knobs.put(
                        (int) knob.get(KNOB_CHOICE_KNOB_TYPE, Cudnn.KNOB_TYPE),
                        knob.get(KNOB_CHOICE_KNOB_VALUE, Cudnn.INT64));
            }
            return new Engine(offer.index(), knobs);
        }
    }

    /** Throws a {@link CudaFailureException} if cuDNN refuses. */
    ConvolutionPlan build(Offer offer, Engine engine) {
        return finish(newPlan().set(EXECUTION_PLAN_ENGINE_CONFIG, offer.config()), engine);
    }

    /** With its compiled kernels, if it has any. */
    static byte[] serialize(ConvolutionPlan plan) {
        return plan.descriptor().getText(EXECUTION_PLAN_JSON_REPRESENTATION);
    }

    /** The inverse of {@link #serialize}, for the same card and libraries. It compiles nothing. */
    ConvolutionPlan restore(byte[] serialized, Engine engine) {
        return finish(newPlan().setText(EXECUTION_PLAN_JSON_REPRESENTATION, serialized), engine);
    }

    private Cudnn.Descriptor newPlan() {
        return target.aim(Cudnn.Role.PLAN, create(EXECUTION_PLAN));
    }

    private static ConvolutionPlan finish(Cudnn.Descriptor plan, Engine engine) {
        return new ConvolutionPlan(engine, plan, plan.finish().get(EXECUTION_PLAN_WORKSPACE_SIZE, Cudnn.INT64));
    }

    private Cudnn.Descriptor create(int type) {
        return descriptors.own(cudnn.new Descriptor(type));
    }

    @Override
    public void close() {
        descriptors.close();
    }
}
