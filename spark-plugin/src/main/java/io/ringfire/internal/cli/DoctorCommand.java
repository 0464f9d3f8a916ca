package io.ringfire.internal.cli;

import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.training.Doctor;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "doctor", description = "Checks settings, devices, libraries and links, and says how to mend them.")
final class DoctorCommand implements Callable<Integer> {
    @Option(names = "--workers", paramLabel = "N", description = "How many to start. Default: 1.")
    private int workers = 1;

    @Mixin
    private DeviceOptions device = new DeviceOptions();

    @Mixin
    private SparkOptions sparkOptions = new SparkOptions();

    @Override
    public Integer call() {
        BadInputException.require(workers >= 1, "the number of workers must be 1 or more, not %d", workers);
        DeviceRequest request = device.request();
        List<Doctor.Check> checks =
                SparkOptions.withSession(sparkOptions.conf(workers), spark -> Doctor.examine(spark, request, workers));
        String format = "%-"
                + checks.stream()
                        .mapToInt(check -> check.subject().length())
                        .max()
                        .orElse(1) + "s  %-9s  %-6s  %s";
        System.out.println(String.format(Locale.ROOT, format, "Where", "Check", "Result", "Detail"));
        checks.forEach(check -> System.out.println(
                String.format(Locale.ROOT, format, check.subject(), check.check(), check.verdict(), check.detail())));
        boolean healthy = checks.stream().noneMatch(check -> check.verdict() == Doctor.Status.FAILED);
        Console.result(new TreeMap<>(Map.of("checks", checks, "healthy", healthy)));
        return healthy ? 0 : Main.FAILED;
    }
}
