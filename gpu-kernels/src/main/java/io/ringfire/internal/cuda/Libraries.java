package io.ringfire.internal.cuda;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** Finds and loads NVIDIA's libraries, and says in one line why it could not. They stay loaded. */
final class Libraries {
    private static final String DRIVER = "libcuda.so.1";

    /** JNA unloads a library that nothing refers to. */
    private static final Map<String, NativeLibrary> LOADED = new HashMap<>();

    private static boolean driverLoaded;

    private Libraries() {}

    static synchronized void loadDriver() {
        if (driverLoaded) {
            return;
        }
        String platform = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        if (!platform.equals("Linux on amd64")) {
            throw new CudaUnavailableException(
                    "the CUDA backend needs Linux on amd64, not " + platform + "; use the CPU instead");
        }
        try {
            load(DRIVER);
        } catch (LinkageError e) {
            throw new CudaUnavailableException(CudaUnavailableException.NO_DRIVER + " from " + systemPath() + ": "
                    + reason(e) + "; install the driver, or start the container with access to the GPU");
        }
        try {
            Class.forName(JCudaDriver.class.getName(), true, JCudaDriver.class.getClassLoader());
        } catch (ClassNotFoundException | LinkageError e) {
            throw new CudaUnavailableException("JCuda's library could not be loaded from "
                    + System.getProperty("java.io.tmpdir") + ": " + reason(e)
                    + "; set java.io.tmpdir to a folder that this user may write to and run code from");
        }
        // The hook keeps this class loader alive, and with it the driver, which must not be unloaded once it has
        // started.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {}, "ringfire-jcuda"));
        driverLoaded = true;
    }

    /**
     * A library to look for.
     *
     * @param names its file names, the best first
     * @param companions the files that it opens later and cannot work without, given its folder (null if
     *     the system found it). They are loaded with it, so that it finds them by name
     */
    record Wanted(String title, List<String> names, Function<@Nullable Path, List<String>> companions, String remedy) {}

    /** Looks in the folder if there is one, and otherwise in the usual places. */
    static synchronized <T extends Library> T bind(Class<T> functions, Wanted wanted, @Nullable Path folder) {
        List<Path> folders = folder == null ? usualFolders() : List.of(folder.toAbsolutePath());
        List<String> faults = new ArrayList<>();
        for (String name : wanted.names()) {
            List<Path> files = new ArrayList<>(folder == null ? List.of(Path.of(name)) : List.of());
            folders.stream()
                    .map(place -> place.resolve(name))
                    .filter(Files::exists)
                    .forEach(files::add);
            for (Path file : files) {
                try {
                    load(file.toString());
                    wanted.companions()
                            .apply(file.getParent())
                            .forEach(companion ->
                                    load(file.resolveSibling(companion).toString()));
                    return Native.load(file.toString(), functions);
                } catch (LinkageError e) {
                    if (file.isAbsolute() || !reason(e).startsWith(name + ": cannot open")) {
                        faults.add(reason(e));
                    }
                }
            }
        }
        String places = (folder == null ? systemPath() + ", " : "")
                + folders.stream().map(Path::toString).collect(joining(", "));
        throw new CudaUnavailableException(
                wanted.title() + " (" + String.join(" or ", wanted.names()) + ") could not be loaded from " + places
                        + (faults.isEmpty() ? "" : ": " + String.join(", ", faults)) + "; " + wanted.remedy());
    }

    /** Loads what another library will open by name: from the system's path, else from those or the usual folders. */
    static synchronized void preload(String name, List<Path> folders, String remedy) {
        List<Path> places = Stream.concat(folders.stream(), usualFolders().stream())
                .distinct()
                .toList();
        Set<String> faults = new LinkedHashSet<>();
        Stream<Path> files = places.stream().map(place -> place.resolve(name)).filter(Files::exists);
        for (Path file : Stream.concat(Stream.of(Path.of(name)), files).toList()) {
            try {
                load(file.toString());
                return;
            } catch (LinkageError e) {
                faults.add(reason(e));
            }
        }
        throw new CudaUnavailableException(name + " could not be loaded from " + systemPath() + ", "
                + places.stream().map(Path::toString).collect(joining(", ")) + ": " + String.join(", ", faults) + "; "
                + remedy);
    }

    /** Where the system found a library that is loaded. */
    static Optional<Path> folderOf(String name) {
        return mappedFile(line -> line.contains("/" + name)).map(Path::getParent);
    }

    /** The name, size and date of the file that holds one of a library's functions. Versions alone leave out patches. */
    static String fingerprint(Library library, String function) {
        NativeLibrary loaded = ((Library.Handler) Proxy.getInvocationHandler(library)).getNativeLibrary();
        long address = Pointer.nativeValue(loaded.getFunction(function));
        File file = mappedFile(line -> {
                    String[] range = line.split("[- ]", 3);
                    return Long.parseUnsignedLong(range[0], 16) <= address
                            && address < Long.parseUnsignedLong(range[1], 16);
                })
                .orElseThrow(() -> new CudaUnavailableException("/proc/self/maps names no file for " + function))
                .toFile();
        return file.getName() + " " + file.length() + " " + file.lastModified();
    }

    private static Optional<Path> mappedFile(Predicate<String> wanted) {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"), ISO_8859_1)) {
            return mappings.filter(line -> line.contains("/"))
                    .filter(wanted)
                    .map(line -> Path.of(line.substring(line.indexOf('/'))))
                    .findFirst();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void load(String file) {
        LOADED.computeIfAbsent(file, NativeLibrary::getInstance);
    }

    private static List<Path> usualFolders() {
        List<Path> folders = new ArrayList<>();
        Optional.ofNullable(System.getenv("CUDA_HOME"))
                .ifPresent(home -> folders.add(Path.of(home, "lib64").toAbsolutePath()));
        Optional.ofNullable(System.getenv("CONDA_PREFIX"))
                .ifPresent(home -> folders.add(Path.of(home, "lib").toAbsolutePath()));
        folders.add(Path.of("/usr/local/cuda/lib64"));
        return folders.stream().distinct().toList();
    }

    private static String systemPath() {
        String path = System.getenv("LD_LIBRARY_PATH");
        return "the system's library path (LD_LIBRARY_PATH " + (path == null ? "is unset" : "is '" + path + "'") + ")";
    }

    /** JNA and JCuda wrap the loader's own words in pages of text. */
    private static String reason(Throwable failure) {
        List<String> lines = String.valueOf(failure.getMessage()).lines().toList();
        return lines.stream()
                .filter(line -> line.matches(".*\\.so[.0-9]*(: | already ).*"))
                .findFirst()
                .orElse(lines.isEmpty() ? failure.toString() : lines.get(0))
                .strip();
    }
}
