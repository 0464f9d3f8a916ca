package io.ringfire.internal.cpu;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import io.ringfire.internal.common.RemovalWatcher;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Binds {@link Dnnl} to the libraries on the class path. */
final class DnnlLoader {
    static final String NEEDS =
            "oneDNN needs Linux with glibc 2.28 or later, on x86-64 or ARM64, or Apple silicon; and 80 MB in a java.io.tmpdir that may hold programs.";

    /** Bytedeco's name for each platform. */
    private static final Map<String, String> PLATFORMS = Map.of(
            "Linux on amd64", "linux-x86_64", "Linux on aarch64", "linux-arm64", "Mac OS X on aarch64", "macosx-arm64");

    /** RTLD_LAZY without RTLD_GLOBAL, so that other libraries in the process keep their own OpenMP and oneDNN. */
    private static final Map<String, Integer> PRIVATELY = Map.of(Library.OPTION_OPEN_FLAGS, 1);

    /** JNA unloads a library that nothing refers to. */
    private static final List<NativeLibrary> LOADED = new ArrayList<>();

    private DnnlLoader() {}

    /** Unpacks into a private folder and removes it at once, so JVMs that start together share no file. */
    static void load() throws IOException {
        String platform = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        String build = PLATFORMS.get(platform);
        if (build == null) {
            throw new IOException("there is no build of it for " + platform);
        }
        Path folder = Files.createTempDirectory("ringfire-onednn").toAbsolutePath();
        try (RemovalWatcher unused = new RemovalWatcher(folder.toString())) {
            boolean linux = build.startsWith("linux");
            if (linux) {
                // The build links to OpenCL's loader, though only its GPU engine calls that.
                open(folder, "opencl/" + build, "libOpenCL.so.1");
            }
            open(folder, "dnnl/" + build, linux ? "libgomp.so.1" : "libomp.dylib");
            Native.register(Dnnl.class, open(folder, "dnnl/" + build, linux ? "libdnnl.so.3" : "libdnnl.3.dylib"));
        } finally {
            Files.delete(folder);
        }
        // The cache would keep generated code alive after the program that asked for it has closed.
        Dnnl.check(Dnnl.dnnl_set_primitive_cache_capacity(0), "turn its cache off");
    }

    private static NativeLibrary open(Path folder, String build, String name) throws IOException {
        String resource = "/org/bytedeco/" + build + "/" + name;
        Path file = folder.resolve(name);
        try (InputStream in = DnnlLoader.class.getResourceAsStream(resource)) {
            if (in == null) {
                throw new IOException(resource + " is not on the class path");
            }
            Files.copy(in, file);
            NativeLibrary library = NativeLibrary.getInstance(file.toString(), PRIVATELY);
            LOADED.add(library);
            return library;
        } finally {
            Files.deleteIfExists(file);
        }
    }
}
