package io.ringfire.internal.cli;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.training.WeightSource;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import picocli.CommandLine.Option;

/** The flags that name weight files, and say how their keys become the network's names. */
final class WeightOptions {
    @Option(
            names = "--weights",
            paramLabel = "FILE.safetensors",
            description = "Weights to start from, under PyTorch's names; once, or once for each --weights-into.")
    private List<String> files = new ArrayList<>();

    @Option(
            names = "--rename-weights",
            paramLabel = "OLD=NEW",
            description = "Moves the file's keys at or under one name to another, which may be empty. May be repeated.")
    private List<String> renames = new ArrayList<>();

    @Option(
            names = "--skip-weights",
            paramLabel = "NAME",
            description =
                    "Leaves the file's keys at or under this name out; the network's start fresh. May be repeated.")
    private List<String> skipped = new ArrayList<>();

    @Option(
            names = "--weights-into",
            paramLabel = "BLOCK",
            description =
                    "The block that the file is for, such as photo_tower; the rest starts fresh. May be repeated.")
    private List<String> blocks = new ArrayList<>();

    List<WeightSource> sources() {
        require(
                !files.isEmpty() || (renames.isEmpty() && skipped.isEmpty() && blocks.isEmpty()),
                "--rename-weights, --skip-weights and --weights-into need --weights");
        require(
                files.size() <= 1 || files.size() == blocks.size(),
                "give --weights once, or once for each --weights-into");
        List<WeightSource.Rename> moves =
                renames.stream().map(WeightOptions::rename).toList();
        return IntStream.range(0, Math.max(files.size(), blocks.size()))
                .mapToObj(i -> new WeightSource(
                        files.get(i % files.size()), moves, skipped, blocks.isEmpty() ? "" : blocks.get(i)))
                .toList();
    }

    private static WeightSource.Rename rename(String text) {
        String[] names = text.split("=", -1);
        require(names.length == 2, "--rename-weights takes OLD=NEW, not '%s'", text);
        return new WeightSource.Rename(names[0], names[1]);
    }
}
