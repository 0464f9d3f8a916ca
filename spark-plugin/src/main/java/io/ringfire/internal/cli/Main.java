package io.ringfire.internal.cli;

import io.ringfire.internal.cluster.JobFailedException;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.spark.TrainingException;
import java.io.UncheckedIOException;
import java.util.concurrent.CancellationException;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The command line, for {@code bin/ringfire} and for {@code spark-submit}. */
@Command(
        name = "ringfire",
        description = "Trains deep networks inside Apache Spark.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        sortOptions = false,
        usageHelpAutoWidth = true,
        versionProvider = Main.Version.class,
        subcommands = {
            TrainCommand.class,
            ConvertCommand.class,
            PredictCommand.class,
            ExportCommand.class,
            ImportCommand.class,
            SummaryCommand.class,
            DoctorCommand.class,
            BenchCommand.class
        })
public final class Main {
    static final int FAILED = 1;
    private static final int BAD_INPUT = 2;

    private static String complaint = "ringfire: the command failed; the driver's log says why";

    private Main() {}

    /** Exits explicitly, since Spark's own threads can keep a JVM alive. */
    public static void main(String[] args) {
        int status = execute(args);
        if (Logs.yarnFolder().isEmpty()) {
            System.exit(status);
        }
        // YARN takes any exit for a failure without a cause, but shows an exception where the job was submitted.
        if (status != 0) {
            throw new TrainingException(complaint, null);
        }
    }

    /** Runs one command, and returns its exit status. */
    public static int execute(String... args) {
        return new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((mistake, given) -> explainUsage(mistake))
                .setExecutionExceptionHandler((failure, command, parsed) -> explain(failure))
                .execute(args);
    }

    private static void complain(String message) {
        complaint = "ringfire: " + message;
        Console.say(complaint);
    }

    private static int explainUsage(CommandLine.ParameterException mistake) {
        String guess = mistake instanceof CommandLine.UnmatchedArgumentException unmatched
                        && !unmatched.getSuggestions().isEmpty()
                ? " Did you mean "
                        + String.join(
                                " or ",
                                unmatched.getSuggestions().stream().limit(3).toList()) + "?"
                : "";
        complain(mistake.getMessage() + "." + guess + " See '"
                + mistake.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return BAD_INPUT;
    }

    private static int explain(Exception failure) {
        if (SparkInternals.isBadInput(failure)) {
            complain(String.valueOf(failure.getMessage()));
            Logs.discard();
            return BAD_INPUT;
        }
        boolean foreseen = failure instanceof JobFailedException
                || failure instanceof CancellationException
                || failure instanceof UncheckedIOException;
        complain(
                foreseen
                        ? String.valueOf(failure.getMessage())
                        : failure.toString().lines().findFirst().orElse(""));
        Console.say("The log has the details: " + Logs.record(failure));
        return FAILED;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"ringfire " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
