package io.ringfire.internal.cpu;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** The memory that this process may still take outside its heap. */
public final class HostMemory {
    private HostMemory() {}

    /** One worker's part of what the machine can spare, or of what this process has left of its container's limit if that is less. */
    public static long share(int workersInProcess, int workersOnHost) {
        long limit =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        long unused = limit - kernelFigure("/proc/self/status", "VmRSS:", 0);
        return Math.max(
                0,
                Math.min(
                        unused / workersInProcess,
                        kernelFigure("/proc/meminfo", "MemAvailable:", limit) / workersOnHost));
    }

    private static long kernelFigure(String file, String key, long ifAbsent) {
        try {
            return Files.readAllLines(Path.of(file), StandardCharsets.ISO_8859_1).stream()
                    .filter(line -> line.startsWith(key))
                    .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                    .findFirst()
                    .orElse(ifAbsent);
        } catch (IOException noProcFileSystem) {
            return ifAbsent;
        }
    }
}
