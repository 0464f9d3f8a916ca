package io.ringfire.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.cli.Main;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * One JVM that runs the command line in-process, again and again, so that Spark's classes are loaded only once. It is not
 * the test's own JVM, because a command starts and stops a Spark session and takes over the log.
 */
final class CommandServer {
    private static final String DONE = "exit status ";
    private static CommandServer running;

    private final Process process;
    private final ObjectOutputStream requests;
    private final BufferedReader replies;

    private CommandServer() throws IOException {
        process = Command.java(List.of(Build.QUICK_START, ClassArchive.options(), "-Xmx3g"), CommandServer.class)
                .startOnPipes();
        requests = new ObjectOutputStream(process.getOutputStream());
        replies = process.inputReader(UTF_8);
    }

    /** Returns the command's exit status. */
    static synchronized int run(List<String> arguments, Path out, Path err, Duration limit)
            throws IOException, InterruptedException {
        CommandServer server = running == null ? new CommandServer() : running;
        running = null;
        try {
            server.requests.writeObject(
                    new String[][] {arguments.toArray(String[]::new), {out.toString(), err.toString()}});
            server.requests.flush();
            String reply = CompletableFuture.supplyAsync(() -> server.replies
                            .lines()
                            .filter(line -> line.startsWith(DONE))
                            .findFirst()
                            .orElseThrow())
                    .get(limit.toSeconds(), TimeUnit.SECONDS);
            running = server;
            return Integer.parseInt(reply.substring(DONE.length()));
        } catch (ExecutionException | TimeoutException e) {
            throw new AssertionError(arguments + " did not end with an exit status; see " + err, e);
        } finally {
            if (running == null) {
                server.process.descendants().forEach(ProcessHandle::destroyForcibly);
                server.process.destroyForcibly();
            }
        }
    }

    /** Ends when the test's JVM does, since that closes standard input. */
    public static void main(String[] unused) {
        PrintStream replies = System.out;
        try (ObjectInputStream requests = new ObjectInputStream(System.in)) {
            while (true) {
                String[][] request = (String[][]) requests.readObject();
                try (PrintStream out = new PrintStream(request[1][0], UTF_8);
                        PrintStream err = new PrintStream(request[1][1], UTF_8)) {
                    System.setOut(out);
                    System.setErr(err);
                    int status = Main.execute(request[0]);
                    out.flush();
                    err.flush();
                    replies.println(DONE + status);
                }
            }
        } catch (IOException | ClassNotFoundException e) {
            System.exit(0);
        }
    }
}
