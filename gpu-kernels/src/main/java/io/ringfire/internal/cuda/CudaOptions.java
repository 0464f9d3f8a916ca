package io.ringfire.internal.cuda;

import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which GPU to open, and with which libraries.
 *
 * @param gpu an address as Spark gives it, a number or a {@code GPU-} UUID; null for the first visible GPU
 * @param cudnnFolder the only place to look for cuDNN 9; null for the usual places
 * @param nvrtcFolder likewise for NVRTC
 * @param rapids whether RAPIDS runs in this JVM; its pool, if it has one on the GPU, then supplies the memory
 * @param cacheFolder where compiled kernels and engine choices are kept between processes; null for nowhere
 */
public record CudaOptions(
        @Nullable String gpu,
        @Nullable Path cudnnFolder,
        @Nullable Path nvrtcFolder,
        boolean rapids,
        @Nullable Path cacheFolder) {
    public static final CudaOptions DEFAULT = new CudaOptions(null, null, null);

    public CudaOptions(@Nullable String gpu, @Nullable Path cudnnFolder, @Nullable Path nvrtcFolder) {
        this(gpu, cudnnFolder, nvrtcFolder, false);
    }

    /** With the cache in the user's own folder. */
    public CudaOptions(@Nullable String gpu, @Nullable Path cudnnFolder, @Nullable Path nvrtcFolder, boolean rapids) {
        this(
                gpu,
                cudnnFolder,
                nvrtcFolder,
                rapids,
                usualCache(System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home"))
                        .orElse(null));
    }

    /** Only an absolute path counts. For a user with no account, as in many containers, Java gives the home as "?". */
    static Optional<Path> usualCache(@Nullable String cacheHome, String home) {
        return Stream.concat(Stream.ofNullable(cacheHome), Stream.of(home + "/.cache"))
                .map(base -> Path.of(base, "ringfire", "cuda"))
                .filter(Path::isAbsolute)
                .findFirst();
    }

    public CudaOptions besideRapids(boolean runs) {
        return new CudaOptions(gpu, cudnnFolder, nvrtcFolder, runs, cacheFolder);
    }

    public CudaOptions withGpu(@Nullable String address) {
        return new CudaOptions(address, cudnnFolder, nvrtcFolder, rapids, cacheFolder);
    }

    public CudaOptions withCache(@Nullable Path folder) {
        return new CudaOptions(gpu, cudnnFolder, nvrtcFolder, rapids, folder);
    }
}
