package jcuda;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Replaces JCuda's loader of the same name, which the jar leaves out. The original unpacks a library under a fixed name
 * and loads whatever it finds there. That may be a file that another JVM is still writing, or one that another class
 * loader holds, which the JVM refuses to load again. This one gives the driver's library a private file.
 */
public final class LibUtilsCuda {
    private LibUtilsCuda() {}

    public static void loadLibrary(String name, String... dependencies) {
        if (!name.startsWith("JCudaDriver")) {
            LibUtils.loadLibrary(name, dependencies);
            return;
        }
        try {
            Path file = Files.createTempFile("ringfire-jcuda", ".so");
            try (InputStream library =
                    LibUtils.class.getResourceAsStream("/lib/" + LibUtils.createLibraryFileName(name))) {
                if (library == null) {
                    throw new IOException(name + " is not on the class path");
                }
                try (OutputStream out = Files.newOutputStream(file)) {
                    library.transferTo(out);
                }
                System.load(file.toAbsolutePath().toString());
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new LinkageError(e.toString(), e);
        }
    }
}
