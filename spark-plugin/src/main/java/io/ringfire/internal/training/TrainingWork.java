package io.ringfire.internal.training;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.backend.CappedBackend;
import io.ringfire.internal.cluster.RankSession;
import io.ringfire.internal.cluster.RankWork;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.model.Checkpoints;
import io.ringfire.internal.model.Digests;
import io.ringfire.internal.model.RunIdentity;
import io.ringfire.internal.train.SelfTest;
import io.ringfire.internal.train.Trainer;
import io.ringfire.internal.train.data.RowSource;
import io.ringfire.internal.train.data.TrainingData;
import io.ringfire.internal.train.health.ReplicaCheck;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.SnapshotCopy;
import io.ringfire.internal.train.run.StepResult;
import io.ringfire.internal.weights.Weights;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What one rank does in one attempt. Rank 0 sends the result. */
record TrainingWork(RunSpec run, SharedSnapshot start) implements RankWork {
    @Override
    public void run(RankSession session) {
        Collectives collectives = session.collectives();
        Graph graph = run.spec().graph();
        RowSource train = session.own(run.train().open(session.hadoop(), graph));
        Map<String, RowSource> heldOut = new TreeMap<>();
        run.heldOut().forEach((name, split) -> heldOut.put(name, session.own(split.open(session.hadoop(), graph))));
        SelfTest.checkLinks(collectives);
        ReplicaCheck.requireEqual(
                collectives,
                settingsHash(),
                "the network, the settings or Ringfire's version",
                "Give every executor the same jar");
        SelfTest.checkDevice(session.backend(), session.device().precision(), collectives.rank());

        FitOptions.Checkpointing checkpointing = run.checkpointing();
        CheckpointWriter writer = checkpointing == null || collectives.rank() != 0
                ? null
                : session.own(new CheckpointWriter(
                        new Checkpoints(Folder.at(session.hadoop(), checkpointing.folder()), run.identity()),
                        run.model(),
                        checkpointing.seconds(),
                        session));
        session.advanced(RankControl.Phase.LOADING);
        Trainer trainer = session.own(new Trainer(
                run.spec(),
                new TrainingData(
                        train,
                        heldOut,
                        session.settings().get(Settings.DATA_MEMORY).orElse(Long.MAX_VALUE)),
                start.open(session::advancedAside),
                new RankContext(
                        capped(session), session.device().precision(), collectives, new Steering(session, writer)),
                session.settings().execution(run.cuts())));
        session.holds(trainer.memoryBytes());
        if (trainer.isStreaming()) {
            session.note("The rows do not fit in the memory that a worker has for them, so they are streamed");
        }
        trainer.run();
        double runSeconds = trainer.secondsSinceReady();
        Optional<Weights> result = trainer.result();
        if (writer != null) {
            writer.awaitIdle();
        }
        result.ifPresent(weights -> session.sendResult(new RunEnd(weights, trainer.progress(), runSeconds)::writeTo));
    }

    @Override
    public int stageOf(int rank) {
        return run.stages() == 1 ? -1 : rank % run.stages();
    }

    private static Backend capped(RankSession session) {
        Backend backend = session.memoryShare()
                .<Backend>map(share ->
                        new CappedBackend(session.backend(), share, "an equal share among the workers on its host"))
                .orElse(session.backend());
        return session.settings()
                .get(Settings.DEVICE_MEMORY)
                .<Backend>map(cap -> new CappedBackend(backend, cap, Settings.DEVICE_MEMORY.key()))
                .orElse(backend);
    }

    /** Of the settings as this rank's own classes understand them. */
    private long settingsHash() {
        String version = String.valueOf(TrainingWork.class.getPackage().getImplementationVersion());
        return Digests.of(version
                        + run.spec().epochs()
                        + RunIdentity.of(run.spec(), run.train().split().fingerprint()))
                .hashCode();
    }

    private record Steering(RankSession session, @Nullable CheckpointWriter writer) implements RankControl {
        @Override
        public void advanced(Phase phase) {
            session.advanced(phase);
        }

        @Override
        public void waiting() {
            session.throwIfStopped();
        }

        @Override
        public void stepEnded(StepResult step) {
            session.report(step);
        }

        @Override
        public void epochEnded(EpochResult epoch) {
            session.report(epoch);
        }

        @Override
        public boolean wantsSnapshot() {
            return writer != null && writer.isDue();
        }

        @Override
        public boolean wantsEpochSnapshots() {
            return writer != null && writer.isByEpoch();
        }

        @Override
        public void snapshotTaken(SnapshotCopy copy) {
            requireNonNull(writer).submit(copy);
        }
    }
}
