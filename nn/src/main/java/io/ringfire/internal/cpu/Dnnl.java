package io.ringfire.internal.cpu;

import com.sun.jna.Pointer;
import java.util.function.Supplier;

/** The part of oneDNN's C interface that is used. Handles are longs, and a result comes back in a one-element array. */
final class Dnnl {
    static final int SUCCESS = 0;
    static final int ENGINE_CPU = 1;
    static final int STREAM_IN_ORDER = 1;
    static final int F32 = 3;
    static final int FORMAT_ANY = 1;
    static final int FORWARD_TRAINING = 64;
    static final int CONVOLUTION_DIRECT = 1;
    static final int SCRATCHPAD_USER = 1;
    static final int FPMATH_STRICT = 0;
    static final int QUERY_IMPLEMENTATION = 8;
    static final int QUERY_ARGUMENT_LAYOUT = 255;

    static final int ARG_SRC = 1;
    static final int ARG_DST = 17;
    static final int ARG_WEIGHTS = 33;
    static final int ARG_SCRATCHPAD = 80;
    static final int ARG_DIFF_SRC = 129;
    static final int ARG_DIFF_DST = 145;
    static final int ARG_DIFF_WEIGHTS = 161;

    private Dnnl() {}

    static void check(int status, String purpose) {
        if (status != SUCCESS) {
            throw new IllegalStateException("oneDNN could not " + purpose + ": " + dnnl_status2str(status));
        }
    }

    static String version() {
        int[] parts = dnnl_version().getIntArray(0, 3);
        return parts[0] + "." + parts[1] + "." + parts[2];
    }

    /**
     * Does some work with OpenMP limited to the calling thread. oneDNN reads that limit both when it plans a primitive
     * and when it runs one; the limit belongs to the thread, and overrides OMP_NUM_THREADS.
     */
    static <T> T onThisThread(Supplier<T> work) {
        int before = omp_get_max_threads();
        omp_set_num_threads(1);
        try {
            return work.get();
        } finally {
            omp_set_num_threads(before);
        }
    }

    /** From the C library, which is found among oneDNN's dependencies as OpenMP is. */
    static native int madvise(long address, long bytes, int advice);

    private static native int omp_get_max_threads();

    private static native void omp_set_num_threads(int threads);

    private static native Pointer dnnl_version();

    private static native String dnnl_status2str(int status);

    static native int dnnl_set_primitive_cache_capacity(int capacity);

    static native int dnnl_engine_create(long[] engine, int kind, long index);

    static native int dnnl_engine_destroy(long engine);

    static native int dnnl_stream_create(long[] stream, long engine, int flags);

    static native int dnnl_stream_destroy(long stream);

    static native int dnnl_primitive_attr_create(long[] attributes);

    static native int dnnl_primitive_attr_set_scratchpad_mode(long attributes, int mode);

    static native int dnnl_primitive_attr_set_fpmath_mode(long attributes, int mode);

    static native int dnnl_primitive_attr_destroy(long attributes);

    static native int dnnl_memory_desc_create_with_strides(
            long[] layout, int rank, long[] sizes, int type, long[] strides);

    static native int dnnl_memory_desc_create_with_tag(long[] layout, int rank, long[] sizes, int type, int tag);

    static native int dnnl_memory_desc_create_submemory(long[] layout, long parent, long[] sizes, long[] offsets);

    static native long dnnl_memory_desc_get_size(long layout);

    static native int dnnl_memory_desc_destroy(long layout);

    static native int dnnl_memory_create(long[] memory, long layout, long engine, long address);

    static native int dnnl_memory_set_data_handle(long memory, long address);

    static native int dnnl_memory_destroy(long memory);

    static native int dnnl_reorder_primitive_desc_create(
            long[] descriptor, long from, long fromEngine, long to, long toEngine, long attributes);

    static native int dnnl_convolution_forward_primitive_desc_create(
            long[] descriptor,
            long engine,
            int propagation,
            int algorithm,
            long x,
            long w,
            long bias,
            long y,
            long[] strides,
            long[] dilations,
            long[] paddingBefore,
            long[] paddingAfter,
            long attributes);

    static native int dnnl_convolution_backward_data_primitive_desc_create(
            long[] descriptor,
            long engine,
            int algorithm,
            long x,
            long w,
            long y,
            long[] strides,
            long[] dilations,
            long[] paddingBefore,
            long[] paddingAfter,
            long forward,
            long attributes);

    static native int dnnl_convolution_backward_weights_primitive_desc_create(
            long[] descriptor,
            long engine,
            int algorithm,
            long x,
            long w,
            long bias,
            long y,
            long[] strides,
            long[] dilations,
            long[] paddingBefore,
            long[] paddingAfter,
            long forward,
            long attributes);

    static native int dnnl_primitive_desc_query(long descriptor, int what, int index, long[] result);

    static native long dnnl_primitive_desc_query_md(long descriptor, int what, int index);

    static native int dnnl_primitive_desc_destroy(long descriptor);

    static native int dnnl_primitive_create(long[] primitive, long descriptor);

    /** Each argument is two longs: its number, then its memory. */
    static native int dnnl_primitive_execute(long primitive, long stream, int count, long[] arguments);

    static native int dnnl_primitive_destroy(long primitive);

    /** C = alpha A B + beta C, on row-major matrices. */
    static native int dnnl_sgemm(
            byte formOfA,
            byte formOfB,
            long m,
            long n,
            long k,
            float alpha,
            long a,
            long pitchOfA,
            long b,
            long pitchOfB,
            float beta,
            long c,
            long pitchOfC);
}
