package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ringfire.internal.common.Resources;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A standalone Spark cluster on separate hosts, which are network namespaces with no way out. Host 0 has the master and the
 * driver. Each other host has a worker of one core, which runs as "nobody". Every host has its own {@link #local} folder,
 * and a second interface that leads nowhere.
 */
final class Hosts implements AutoCloseable {
    static final String MASTER = "spark://host0:7077";
    private static final List<String> AS_NOBODY =
            List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
    private static final String ENTER = """
            cd "$1" && hostname "$2" && mount --bind hosts /etc/hosts && mount --bind "$2" local &&
            mount --bind "$3" spark/jars && shift 3 && cd local && exec "$@"
            """;

    private final Resources resources = new Resources();
    private final String prefix = "ringfire-" + UUID.randomUUID().toString().substring(0, 8) + "-";
    private final Path root;
    private final int workers;

    Hosts(Path root, int workers) throws Exception {
        assumeTrue(
                "root".equals(System.getProperty("user.name"))
                        && run("sh", "-c", "command -v ip").status() == 0,
                "network namespaces need root and iproute2");
        this.root = root;
        this.workers = workers;
        try {
            start();
        } catch (Exception | AssertionError e) {
            close();
            throw e;
        }
    }

    private void start() throws Exception {
        Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.createDirectories(root.resolve("spark/jars"));
        Files.createFile(root.resolve("spark/RELEASE"));
        Files.createDirectory(local());
        Files.copy(Build.ROOT.resolve("bin/jvm.options"), root.resolve("jvm.options"));
        addNamespace(prefix + "switch");
        ip(prefix + "switch", "link add name br0 up type bridge");
        List<String> names = new ArrayList<>(List.of("127.0.0.1 localhost"));
        for (int host = 0; host <= workers; host++) {
            addNamespace(namespace(host));
            ip(
                    prefix + "switch",
                    "link add name port%d up master br0 type veth peer name eth0 netns %s"
                            .formatted(host, namespace(host)));
            ip(
                    namespace(host),
                    "link add name docker0 up type bridge",
                    "address add 172.17.0.1/16 dev docker0",
                    "address add 10.77.0.%d/24 dev eth0".formatted(host + 1),
                    "link set eth0 up",
                    "link set lo up");
            names.add("10.77.0.%d host%d".formatted(host + 1, host));
            Files.setPosixFilePermissions(
                    Files.createDirectory(disk(host)), PosixFilePermissions.fromString("rwxrwxrwx"));
        }
        Files.write(root.resolve("hosts"), names);
        daemon(0, List.of(), "org.apache.spark.deploy.master.Master");
        for (int host = 1; host <= workers; host++) {
            daemon(
                    host,
                    AS_NOBODY,
                    "org.apache.spark.deploy.worker.Worker",
                    "--cores",
                    1,
                    "--memory",
                    "1g",
                    "--work-dir",
                    local().resolve("work"),
                    MASTER);
        }
    }

    private void daemon(int host, List<String> user, Object... arguments) throws IOException {
        on(host, user, java(), "-Xmx256m", "-Dspark.deploy.maxExecutorRetries=-1", "-cp", jars(), List.of(arguments))
                .start();
    }

    private void addNamespace(String name) throws Exception {
        succeed("ip", "netns", "add", name);
        resources.own(() -> {
            processes(name).forEach(ProcessHandle::destroyForcibly);
            succeed("ip", "netns", "delete", name);
        });
    }

    String namespace(int host) {
        return prefix + host;
    }

    /** The path at which each host sees its own disk, and keeps its temporary files. */
    Path local() {
        return root.resolve("local");
    }

    /** A host's disk, as the test sees it. */
    Path disk(int host) {
        return root.resolve("host" + host);
    }

    /** Whatever Ringfire has in the hosts' temporary folders, but for the logs of the command line. */
    List<String> leftovers() {
        return IntStream.rangeClosed(0, workers)
                .mapToObj(host -> Stream.of(disk(host).toFile().listFiles()))
                .flatMap(files -> files.filter(file -> file.getName().matches("ringfire.*(?<!\\.log)"))
                        .map(File::toString))
                .toList();
    }

    /** spark-submit on host 0. */
    Command submit(Object... arguments) {
        return on(
                0,
                java(),
                "-cp",
                jars(),
                "org.apache.spark.deploy.SparkSubmit",
                "--master",
                MASTER,
                List.of(arguments));
    }

    List<Object> java() {
        return List.of(Build.JAVA, "@" + root.resolve("jvm.options"));
    }

    private String jars() {
        return root.resolve("spark/jars") + "/*";
    }

    Command on(int host, Object... program) {
        return Command.of(
                        "ip",
                        "netns",
                        "exec",
                        namespace(host),
                        "unshare",
                        "--mount",
                        "--uts",
                        "sh",
                        "-c",
                        ENTER,
                        "sh",
                        root,
                        "host" + host,
                        Build.SPARK_HOME.resolve("jars"),
                        List.of(program))
                .with("SPARK_LOCAL_IP", null)
                .with("SPARK_HOME", root.resolve("spark"))
                .with("SPARK_SCALA_VERSION", "2.12")
                .with("XDG_CACHE_HOME", local().resolve("cache"))
                .with("JAVA_TOOL_OPTIONS", String.join(" ", Build.QUICK_START) + " -Djava.io.tmpdir=" + local());
    }

    static List<ProcessHandle> processes(String namespace) {
        return succeed("ip", "netns", "pids", namespace)
                .lines()
                .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
                .toList();
    }

    static void ip(String namespace, String... commands) {
        for (String command : commands) {
            succeed("ip", "-netns", namespace, List.of(command.split(" ")));
        }
    }

    static String succeed(String program, Object... arguments) {
        Command.Result result = run(program, arguments);
        assertThat(result.status()).as(result.err()).isZero();
        return result.out();
    }

    private static Command.Result run(String program, Object... arguments) {
        try {
            return Command.of(program, arguments).run();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        resources.close();
    }
}
