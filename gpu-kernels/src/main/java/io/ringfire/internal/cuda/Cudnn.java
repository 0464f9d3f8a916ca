package io.ringfire.internal.cuda;

import static java.util.Objects.requireNonNullElse;

import com.sun.jna.Library;
import com.sun.jna.Native;
import io.ringfire.internal.common.Resources;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** cuDNN 9 for one card: its handles, and the descriptors of its graph API. Each serves one thread at a time. */
final class Cudnn {
    /** From {@code cudnn_graph.h}. Handles, descriptors and sizes are 64 bits wide. */
    interface Functions extends Library {
        long cudnnGetVersion();

        long cudnnGetCudartVersion();

        String cudnnGetErrorString(int status);

        void cudnnGetLastErrorString(byte[] message, long size);

        int cudnnCreate(long[] handle);

        int cudnnSetStream(long handle, long stream);

        int cudnnDestroy(long handle);

        int cudnnBackendCreateDescriptor(int type, long[] descriptor);

        int cudnnBackendSetAttribute(long descriptor, int attribute, int type, long count, long[] values);

        int cudnnBackendSetAttribute(long descriptor, int attribute, int type, long count, byte[] values);

        int cudnnBackendFinalize(long descriptor);

        int cudnnBackendGetAttribute(
                long descriptor, int attribute, int type, long wanted, long[] count, long @Nullable [] values);

        int cudnnBackendGetAttribute(
                long descriptor, int attribute, int type, long wanted, long[] count, byte[] values);

        int cudnnBackendExecute(long handle, long plan, long variantPack);

        int cudnnBackendDestroyDescriptor(long descriptor);
    }

    /** The descriptors that depend on the card. */
    enum Role {
        GRAPH,
        HEURISTICS,
        ENGINE,
        PLAN
    }

    /** Tells descriptors which card they are for: by a {@link Handle}, or with no device by a description of one. */
    interface Target {
        Descriptor aim(Role role, Descriptor descriptor);

        /** A thread calls this before it makes its first descriptor. */
        default void enter() {}
    }

    // cudnnBackendAttributeType_t
    private static final int HANDLE = 0;
    static final int DATA_TYPE = 1;
    static final int INT64 = 3;
    static final int FLOAT = 4;
    static final int VOID_PTR = 6;
    static final int CONVOLUTION_MODE = 7;
    static final int HEUR_MODE = 8;
    static final int KNOB_TYPE = 9;
    static final int NUMERICAL_NOTE = 11;
    private static final int DESCRIPTOR = 15;
    static final int BEHAVIOR_NOTE = 19;
    private static final int CHAR = 24;

    // cudnnBackendAttributeName_t
    private static final int EXECUTION_PLAN_HANDLE = 400;
    private static final int OPERATIONGRAPH_HANDLE = 800;

    private static final int MAX_ENUMS = 16;
    private static final String LIBRARY = "libcudnn.so.9";
    private static final String REMEDY =
            "install cuDNN 9 for the driver's CUDA version (conda-forge's libcudnn has it), "
                    + "or set the cuDNN folder to one that holds it and all its libcudnn_* sub-libraries";

    private final Functions functions;
    private final Gpu gpu;

    /** Where its graph sub-library or cuBLASLt is missing, cuDNN ends the process. So those are loaded first. */
    static Functions load(@Nullable Path folder) {
        Functions functions = Libraries.bind(
                Functions.class,
                new Libraries.Wanted("cuDNN 9", List.of(LIBRARY), unused -> List.of("libcudnn_graph.so.9"), REMEDY),
                folder);
        Optional<Path> home = folder == null ? Libraries.folderOf(LIBRARY) : Optional.of(folder.toAbsolutePath());
        home.ifPresent(Cudnn::requireEngines);
        long major = functions.cudnnGetCudartVersion() / 1000;
        // Beside cuDNN, or where NVIDIA's Python wheels put it.
        List<Path> folders = home.stream()
                .flatMap(place -> Stream.of("", "../../cublas/lib", "../../cu" + major + "/lib")
                        .map(place::resolve))
                .map(Path::normalize)
                .toList();
        Libraries.preload(
                "libcublasLt.so." + major,
                folders,
                "cuDNN needs it: install cuBLAS for CUDA " + major + " (conda-forge's libcublas has it) beside cuDNN");
        return functions;
    }

    private static void requireEngines(Path folder) {
        List<String> files = Arrays.asList(requireNonNullElse(folder.toFile().list(), new String[0]));
        for (String name : List.of(
                "libcudnn_heuristic.so.9",
                "libcudnn_engines_precompiled.so.9",
                "libcudnn_engines_runtime_compiled.so.9")) {
            if (files.stream().noneMatch(file -> file.startsWith(name))) {
                throw new CudaUnavailableException("cuDNN's " + name + " is missing from " + folder + "; " + REMEDY);
            }
        }
    }

    Cudnn(Functions functions, Gpu gpu) {
        this.functions = functions;
        this.gpu = gpu;
    }

    Gpu gpu() {
        return gpu;
    }

    String version() {
        long version = functions.cudnnGetVersion();
        return version / 10000 + "." + version / 100 % 100 + "." + version % 100;
    }

    /** Differs between builds of cuDNN, even those of one version. */
    String fingerprint() {
        return "cuDNN " + version() + " for CUDA " + functions.cudnnGetCudartVersion() + " "
                + Libraries.fingerprint(functions, "cudnnGetVersion");
    }

    /** Queues its work on one stream. It runs the plans of any handle on the same card. */
    final class Handle implements Target, AutoCloseable {
        private final Driver driver;
        private final long handle;

        Handle(Driver driver, Driver.Queue queue) {
            this.driver = driver;
            long[] created = new long[1];
            driver.exclusively(() -> {
                int status = functions.cudnnCreate(created);
                if (status != 0) {
                    throw new CudaUnavailableException(
                            "cuDNN " + version() + " cannot start on " + gpu + ": " + explain(status) + "; " + REMEDY);
                }
                try {
                    check("cudnnSetStream", functions.cudnnSetStream(created[0], queue.handle()));
                } catch (CudaFailureException e) {
                    functions.cudnnDestroy(created[0]);
                    throw e;
                }
            });
            handle = created[0];
        }

        /** Heuristics and engines take their card from their graph. */
        @Override
        public Descriptor aim(Role role, Descriptor descriptor) {
            return switch (role) {
                case GRAPH -> descriptor.set(OPERATIONGRAPH_HANDLE, HANDLE, handle);
                case PLAN -> descriptor.set(EXECUTION_PLAN_HANDLE, HANDLE, handle);
                case HEURISTICS, ENGINE -> descriptor;
            };
        }

        @Override
        public void enter() {
            driver.makeCurrent();
        }

        /** A descriptor whose owner may close it outside {@link Driver#exclusively}. */
        Descriptor create(int type, Resources owner) {
            Descriptor descriptor = new Descriptor(type);
            owner.own(() -> driver.exclusively(descriptor::close));
            return descriptor;
        }

        void execute(Descriptor plan, Descriptor variantPack) {
            driver.makeCurrent();
            check("cudnnBackendExecute", functions.cudnnBackendExecute(handle, plan.pointer, variantPack.pointer));
        }

        @Override
        public void close() {
            driver.exclusively(() -> check("cudnnDestroy", functions.cudnnDestroy(handle)));
        }
    }

    /** Finishing or closing one may load or unload kernels, so some thread must be in {@link Driver#exclusively}. */
    final class Descriptor implements AutoCloseable {
        private final long pointer;

        Descriptor(int type) {
            long[] created = new long[1];
            check("cudnnBackendCreateDescriptor", functions.cudnnBackendCreateDescriptor(type, created));
            pointer = created[0];
        }

        /** An enum or a float is 32 bits wide; on a little-endian host one of them is the first half of a long. */
        Descriptor set(int attribute, int type, long... values) {
            check(
                    "cudnnBackendSetAttribute " + attribute,
                    functions.cudnnBackendSetAttribute(pointer, attribute, type, values.length, values));
            return this;
        }

        Descriptor set(int attribute, Descriptor... values) {
            return set(
                    attribute,
                    DESCRIPTOR,
                    Arrays.stream(values).mapToLong(value -> value.pointer).toArray());
        }

        /** The text ends with a NUL. */
        Descriptor setText(int attribute, byte[] text) {
            check(
                    "cudnnBackendSetAttribute " + attribute,
                    functions.cudnnBackendSetAttribute(pointer, attribute, CHAR, text.length, text));
            return this;
        }

        Descriptor finish() {
            check("cudnnBackendFinalize", functions.cudnnBackendFinalize(pointer));
            return this;
        }

        /** Finishes it, or says why cuDNN would not. */
        Optional<String> refusal() {
            int status = functions.cudnnBackendFinalize(pointer);
            return status == 0 ? Optional.empty() : Optional.of(explain(status));
        }

        long get(int attribute, int type) {
            long[] value = new long[1];
            get(attribute, type, 1, value);
            return value[0];
        }

        /** With its closing NUL. */
        byte[] getText(int attribute) {
            byte[] text = new byte[get(attribute, CHAR, 0, null)];
            check(
                    "cudnnBackendGetAttribute " + attribute,
                    functions.cudnnBackendGetAttribute(pointer, attribute, CHAR, text.length, new long[1], text));
            return text;
        }

        List<Integer> getEnums(int attribute, int type) {
            long[] pairs = new long[MAX_ENUMS / 2];
            return IntStream.range(0, Math.min(MAX_ENUMS, get(attribute, type, MAX_ENUMS, pairs)))
                    .mapToObj(i -> (int) (pairs[i / 2] >>> (i % 2 * Integer.SIZE)))
                    .toList();
        }

        int countDescriptors(int attribute) {
            return get(attribute, DESCRIPTOR, 0, null);
        }

        /** Results land in descriptors that the caller made. Returns those that were filled. */
        List<Descriptor> getDescriptors(int attribute, List<Descriptor> empty) {
            long[] pointers =
                    empty.stream().mapToLong(descriptor -> descriptor.pointer).toArray();
            return empty.subList(0, Math.min(pointers.length, get(attribute, DESCRIPTOR, pointers.length, pointers)));
        }

        private int get(int attribute, int type, int wanted, long @Nullable [] values) {
            long[] count = new long[1];
            check(
                    "cudnnBackendGetAttribute " + attribute,
                    functions.cudnnBackendGetAttribute(pointer, attribute, type, wanted, count, values));
            return Math.toIntExact(count[0]);
        }

        @Override
        public void close() {
            check("cudnnBackendDestroyDescriptor", functions.cudnnBackendDestroyDescriptor(pointer));
        }
    }

    private void check(String call, int status) {
        if (status != 0) {
            throw new CudaFailureException(call + " failed on " + gpu + " with " + explain(status));
        }
    }

    private String explain(int status) {
        byte[] message = new byte[1024];
        functions.cudnnGetLastErrorString(message, message.length);
        String detail = Native.toString(message).strip();
        return functions.cudnnGetErrorString(status) + (detail.isEmpty() ? "" : " (" + detail + ")");
    }
}
