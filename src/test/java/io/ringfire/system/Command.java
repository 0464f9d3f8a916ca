package io.ringfire.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ringfire.internal.cli.Main;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A process that a test runs, with its output in files so that it can never block. */
final class Command {
    private static final Duration LIMIT = Duration.ofMinutes(15);

    record Result(int status, String out, String err) {
        /** The last line of standard output, of a run that must have succeeded. */
        JsonNode json() throws IOException {
            assertThat(status).as("the exit status after:%n%s", err).isZero();
            List<String> lines = out.lines().toList();
            return new ObjectMapper().readTree(lines.get(lines.size() - 1));
        }

        /** Exit status 2, no result, and one line that holds all the parts. */
        void assertRefused(String... parts) {
            assertThat(status).as("the exit status after:%n%s", err).isEqualTo(2);
            assertThat(out).isEmpty();
            assertThat(err.lines().filter(line -> !line.startsWith("Picked up ")))
                    .singleElement()
                    .asString()
                    .startsWith("ringfire: ")
                    .contains(parts);
        }
    }

    private final ProcessBuilder builder;
    /** The arguments of a command that the {@link CommandServer} may run; otherwise null. */
    private List<String> inProcess;

    private Path out;
    private Path err;
    private Process process;

    private Command(List<?> program, Object... arguments) {
        builder = new ProcessBuilder(Stream.concat(flatten(program), flatten(Arrays.asList(arguments)))
                .map(String::valueOf)
                .toList());
    }

    private static Stream<Object> flatten(List<?> arguments) {
        return arguments.stream()
                .flatMap(argument -> argument instanceof List<?> list ? flatten(list) : Stream.of(argument));
    }

    /** Arguments that are lists are spliced in. */
    static Command of(Object program, Object... arguments) {
        return new Command(List.of(program), arguments);
    }

    /** The built jar, for a short run. It gets a JVM of its own only if it is given variables, or is started and not run. */
    static Command ringfire(Object... arguments) {
        Command command = jar(List.of(Build.QUICK_START, ClassArchive.options()), arguments);
        command.inProcess =
                flatten(Arrays.asList(arguments)).map(String::valueOf).toList();
        return command;
    }

    /** The built jar, as the launcher would start it. */
    static Command ringfireAtFullSpeed(Object... arguments) {
        return jar(List.of(), arguments);
    }

    static Command jar(List<?> options, Object... arguments) {
        return java(options, Main.class, arguments);
    }

    static Command java(List<?> options, Class<?> main, Object... arguments) {
        String classPath = Build.CLASS_PATH + (main == Main.class ? "" : File.pathSeparator + Build.testClasses());
        return new Command(
                        List.of(
                                Build.JAVA,
                                "@" + Build.ROOT.resolve("bin/jvm.options"),
                                options,
                                "-cp",
                                classPath,
                                main.getName()),
                        arguments)
                .with("SPARK_HOME", Build.SPARK_HOME);
    }

    /** Sets an environment variable, or with null removes it. */
    Command with(String variable, Object value) {
        inProcess = null;
        builder.environment().compute(variable, (key, old) -> value == null ? null : value.toString());
        return this;
    }

    Process startOnPipes() throws IOException {
        return builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    }

    private void createFiles() throws IOException {
        out = Files.createTempFile("ringfire-test", ".out");
        err = Files.createTempFile("ringfire-test", ".err");
    }

    Command start() throws IOException {
        createFiles();
        process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        return this;
    }

    Process process() {
        return process;
    }

    String errSoFar() throws IOException {
        return new String(Files.readAllBytes(err), UTF_8);
    }

    Result finish() throws IOException, InterruptedException {
        try {
            assertThat(process.waitFor(LIMIT.toSeconds(), TimeUnit.SECONDS))
                    .as("%s ends", builder.command())
                    .isTrue();
            return new Result(process.exitValue(), Files.readString(out), Files.readString(err));
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            Files.delete(out);
            Files.delete(err);
        }
    }

    Result run() throws IOException, InterruptedException {
        if (inProcess == null) {
            return start().finish();
        }
        createFiles();
        Result result =
                new Result(CommandServer.run(inProcess, out, err, LIMIT), Files.readString(out), Files.readString(err));
        Files.delete(out);
        Files.delete(err);
        return result;
    }
}
