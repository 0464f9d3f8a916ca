package io.ringfire.internal.cuda;

import com.sun.jna.Library;
import com.sun.jna.Native;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** NVRTC, the run-time compiler. It needs no GPU, and any thread may use it. */
final class Nvrtc {
    /** From {@code nvrtc.h}. Handles and sizes are 64 bits wide. */
    interface Functions extends Library {
        int nvrtcVersion(int[] major, int[] minor);

        String nvrtcGetErrorString(int result);

        int nvrtcCreateProgram(
                long[] program, String source, String name, int headerCount, long headers, long headerNames);

        int nvrtcCompileProgram(long program, int optionCount, String[] options);

        int nvrtcGetProgramLogSize(long program, long[] size);

        int nvrtcGetProgramLog(long program, byte[] log);

        int nvrtcGetCUBINSize(long program, long[] size);

        int nvrtcGetCUBIN(long program, byte[] cubin);

        int nvrtcDestroyProgram(long[] program);
    }

    private final Functions functions;

    /** A driver runs no machine code from a later major version of CUDA than its own. */
    Nvrtc(@Nullable Path folder, int driverMajor) {
        List<String> names =
                driverMajor >= 13 ? List.of("libnvrtc.so.13", "libnvrtc.so.12") : List.of("libnvrtc.so.12");
        functions = Libraries.bind(
                Functions.class,
                new Libraries.Wanted(
                        "NVRTC for a CUDA " + driverMajor + " driver",
                        names,
                        Nvrtc::builtins,
                        "install it (conda-forge's cuda-nvrtc has it), or set the NVRTC folder to one that holds it and its libnvrtc-builtins"),
                folder);
    }

    private static List<String> builtins(@Nullable Path folder) {
        String[] files = folder == null
                ? null
                : folder.toFile().list((parent, name) -> name.matches("libnvrtc-builtins\\.so\\.\\d+\\.\\d+"));
        return files == null ? List.of() : List.of(files);
    }

    String version() {
        int[] major = new int[1];
        int[] minor = new int[1];
        check("nvrtcVersion", functions.nvrtcVersion(major, minor));
        return major[0] + "." + minor[0];
    }

    /** Finds out now whether this copy is whole and knows the card. */
    void requireSupport(Gpu gpu) {
        try {
            compile("", gpu.computeCapability());
        } catch (CudaFailureException e) {
            throw new CudaUnavailableException(
                    "NVRTC " + version() + " cannot compile for " + gpu + ": " + e.getMessage()
                            + "; set the NVRTC folder to one with a release that knows this card, and its libnvrtc-builtins");
        }
    }

    /** Differs between builds of NVRTC, even those of one version. */
    String fingerprint() {
        return "NVRTC " + version() + " " + Libraries.fingerprint(functions, "nvrtcVersion");
    }

    /** Like {@link #compile(String, int)}, unless the cache has the result. Its keys must cover the fingerprint. */
    byte[] compile(String source, int computeCapability, DiskCache cache) {
        String key = "cubin with " + List.of(options(computeCapability)) + " of " + source;
        return cache.read(key).orElseGet(() -> {
            byte[] cubin = compile(source, computeCapability);
            cache.write(key, cubin);
            return cubin;
        });
    }

    private static String[] options(int computeCapability) {
        return new String[] {"--gpu-architecture=sm_" + computeCapability, "--std=c++17", "--disable-warnings"};
    }

    /** Compiles to machine code, with IEEE arithmetic. */
    byte[] compile(String source, int computeCapability) {
        long[] program = new long[1];
        check("nvrtcCreateProgram", functions.nvrtcCreateProgram(program, source, "ringfire.cu", 0, 0, 0));
        try {
            String[] options = options(computeCapability);
            int result = functions.nvrtcCompileProgram(program[0], options.length, options);
            if (result != 0) {
                throw new CudaFailureException("nvrtcCompileProgram for sm_" + computeCapability + " failed with "
                        + functions.nvrtcGetErrorString(result) + ": " + log(program[0]));
            }
            long[] size = new long[1];
            check("nvrtcGetCUBINSize", functions.nvrtcGetCUBINSize(program[0], size));
            byte[] cubin = new byte[Math.toIntExact(size[0])];
            check("nvrtcGetCUBIN", functions.nvrtcGetCUBIN(program[0], cubin));
            return cubin;
        } finally {
            functions.nvrtcDestroyProgram(program);
        }
    }

    private String log(long program) {
        long[] size = new long[1];
        check("nvrtcGetProgramLogSize", functions.nvrtcGetProgramLogSize(program, size));
        byte[] log = new byte[Math.toIntExact(size[0] + 1)];
        check("nvrtcGetProgramLog", functions.nvrtcGetProgramLog(program, log));
        return Native.toString(log).strip();
    }

    private void check(String call, int result) {
        if (result != 0) {
            throw new CudaFailureException(call + " failed with " + functions.nvrtcGetErrorString(result));
        }
    }
}
