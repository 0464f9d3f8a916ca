package io.ringfire.system;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Path;
import java.util.List;

/** Where the build has left what the tests run, and the outside tools that some of them need. */
final class Build {
    static final Path ROOT = Path.of(System.getProperty("ringfire.root"));
    static final Path JAR = ROOT.resolve("spark-plugin/target/ringfire.jar");
    static final Path SPARK_HOME = ROOT.resolve("spark-plugin/target/spark");
    static final String CLASS_PATH = JAR + File.pathSeparator + SPARK_HOME.resolve("jars") + "/*";
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /** Options for a JVM that does little but start. */
    static final List<String> QUICK_START = List.of(
            System.getProperty("ringfire.quickStart", "-XX:TieredStopAtLevel=1").split(" "));

    private Build() {}

    /** The path in an environment variable; without one the test is skipped. */
    static Path tool(String variable) {
        String value = System.getenv(variable);
        assumeTrue(value != null && !value.isEmpty(), variable + " is not set; .ci/run shows what it must name");
        return Path.of(value);
    }

    /** The folder or jar of the tests' own classes. */
    static Path testClasses() {
        return Path.of(java.net.URI.create(
                Build.class.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    static Path resource(String name) {
        return ROOT.resolve("src/test/resources").resolve(name);
    }
}
