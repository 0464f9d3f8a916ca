package io.ringfire.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A real Spark distribution, seen through a folder of the test's own, since Spark writes into its home. */
record SparkHome(Path folder, String scala) {
    static SparkHome spark3(Path scratch) throws IOException {
        return of(Build.tool("RINGFIRE_SPARK3_HOME"), scratch);
    }

    static SparkHome spark4(Path scratch) throws IOException {
        return of(Build.tool("RINGFIRE_SPARK4_HOME"), scratch);
    }

    static SparkHome of(Path distribution, Path scratch) throws IOException {
        Path folder = Files.createTempDirectory(scratch, "spark");
        for (String name : List.of("bin", "jars")) {
            Files.createSymbolicLink(folder.resolve(name), distribution.resolve(name));
        }
        Files.createDirectory(folder.resolve("conf"));
        boolean older = Stream.of(distribution.resolve("jars").toFile().list())
                .anyMatch(jar -> jar.startsWith("spark-core_2.12"));
        return new SparkHome(folder, older ? "2.12" : "2.13");
    }

    Path jars() {
        return folder.resolve("jars");
    }

    /** Lines of {@code spark-defaults.conf}. */
    SparkHome withDefaults(String... lines) throws IOException {
        Files.write(folder.resolve("conf/spark-defaults.conf"), List.of(lines));
        return this;
    }

    /** Any program, in the environment that this Spark needs. */
    Command command(Object program, Object... arguments) {
        return Command.of(program, arguments)
                .with("SPARK_HOME", folder)
                .with("SPARK_SCALA_VERSION", scala)
                .with("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
                .with("JAVA_HOME", System.getProperty("java.home"));
    }

    Command submit(Object... arguments) {
        return command(folder.resolve("bin/spark-submit"), arguments);
    }
}
