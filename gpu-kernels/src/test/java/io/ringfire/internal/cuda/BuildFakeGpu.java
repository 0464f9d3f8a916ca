package io.ringfire.internal.cuda;

import java.io.IOException;

/** Builds the {@link FakeGpu} and prints its folder, for running bench/gpu-check against it. */
final class BuildFakeGpu {
    private BuildFakeGpu() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.out.println(FakeGpu.build());
    }
}
