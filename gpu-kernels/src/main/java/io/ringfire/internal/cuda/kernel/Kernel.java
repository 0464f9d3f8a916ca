package io.ringfire.internal.cuda.kernel;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** One {@code __global__} function and its grid. Its name is a digest of its text, so equal kernels are equal records. */
public record Kernel(String name, String source, int blocks, int threads) {
    /** The text of a module that holds these kernels. */
    public static String module(List<Kernel> kernels) {
        return kernels.stream()
                .map(Kernel::source)
                .collect(joining(
                        "\n",
                        KernelTemplate.resource("prelude.cuh") + KernelTemplate.resource("tensor_cores.cuh") + "\n",
                        ""));
    }
}
