package io.ringfire.internal.cli;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.model.Checkpoints;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.progress.Metrics;
import io.ringfire.internal.report.html.RunReport;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.Progress;
import io.ringfire.internal.training.Fit;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The output folder of {@code train --out}. It is left untouched until all checks have passed and training starts. */
final class RunFolder {
    static final String CHECKPOINTS = "checkpoints";
    private static final String METRICS = "metrics.jsonl";

    /** The files that a run or a saved model has beside its checkpoints. */
    private static final List<String> FILES = List.of(
            TrainedModel.SPEC_FILE,
            TrainedModel.WEIGHTS_FILE,
            METRICS,
            RunReport.FILE,
            "metadata/part-00000",
            "metadata/_SUCCESS",
            "metadata/.part-00000.crc",
            "metadata/._SUCCESS.crc");

    private final Folder folder;
    private final Folder checkpoints;
    private final List<EpochResult> epochs = new ArrayList<>();
    private boolean mustClear;

    RunFolder(Folder folder, boolean resume, boolean overwrite) {
        this.folder = folder;
        mustClear = overwrite;
        folder.requireWritable("choose another folder for --out");
        checkpoints = folder.child(CHECKPOINTS);
        boolean hasCheckpoints = Checkpoints.isOurs(checkpoints);
        boolean used = hasCheckpoints || TrainedModel.isIn(folder);
        List<String> foreign = Stream.concat(
                        used ? Stream.of() : FILES.stream().filter(folder::has),
                        hasCheckpoints
                                ? Stream.of()
                                : Checkpoints.reservedNames(checkpoints).stream()
                                        .map(name -> CHECKPOINTS + "/" + name))
                .toList();
        require(
                foreign.isEmpty(),
                "%s holds %s, which a run would replace, but Ringfire did not write; move that, or choose another folder",
                folder,
                String.join(", ", foreign));
        require(
                !used || resume || overwrite,
                "%s holds an earlier run; add --resume to continue it or --overwrite to replace it, or choose another folder",
                folder);
        require(
                !used || !resume || hasCheckpoints,
                "%s holds a model but no checkpoints to resume from; use --weights to start from it, with another --out",
                folder);
    }

    String checkpoints() {
        return checkpoints.toString();
    }

    void begin(Progress progress) {
        if (mustClear) {
            FILES.forEach(name -> folder.child(name).delete());
            folder.child("metadata").deleteIfEmpty();
            Checkpoints.reservedNames(checkpoints)
                    .forEach(name -> checkpoints.child(name).delete());
            mustClear = false;
        }
        epochs.clear();
        epochs.addAll(progress.epochs());
    }

    /** A full disk must not end a run that may yet be saved. */
    void add(EpochResult epoch) {
        epochs.add(epoch);
        try {
            writeMetrics(epochs);
        } catch (UncheckedIOException | DataException e) {
            Console.say("Warning: " + e.getMessage());
        }
    }

    void finish(Fit.Result result) {
        Checkpoints.makingRoom(checkpoints, text -> Console.say("Warning: " + text), () -> {
            result.model().write(folder);
            writeMetrics(result.progress().epochs());
        });
    }

    /** The model is saved by now, so a report that cannot be made does not fail the run. */
    void report(Supplier<String> page) {
        try {
            folder.writeText(RunReport.FILE, page.get());
        } catch (Exception e) {
            Console.say("Warning: the model is saved, but " + RunReport.FILE + " is not: " + e.getMessage());
        }
    }

    /** Whole each time, since not every file system can append. */
    private void writeMetrics(List<EpochResult> all) {
        folder.writeText(
                METRICS,
                all.stream().map(epoch -> Json.write(Metrics.of(epoch)) + "\n").collect(Collectors.joining()));
    }
}
