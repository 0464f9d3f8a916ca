package io.ringfire.internal.train.run;

/**
 * Receives a rank's progress, and tells it when to checkpoint or stop. The training thread makes these calls, so they
 * must return quickly.
 */
public interface RankControl {
    /** Watches nothing and asks for nothing. */
    RankControl NONE = new RankControl() {};

    /** What a rank is busy with. */
    enum Phase {
        STARTING,
        CHECKING,
        CONNECTING,
        LOADING,
        COMPILING,
        TRAINING,
        VALIDATING,
        DIAGNOSING,
        SAVING,
        DONE
    }

    /** The rank has begun a phase, or done a piece of it. Throw here to stop the rank. */
    default void advanced(Phase phase) {}

    /** The rank is waiting for something that has not moved. Throw here to stop it. */
    default void waiting() {}

    /** Comes a few steps after the step itself. */
    default void stepEnded(StepResult step) {}

    default void epochEnded(EpochResult epoch) {}

    /** Asked before each step. If any rank says yes, all take a snapshot a few steps later, after the same step. */
    default boolean wantsSnapshot() {
        return false;
    }

    /** Asked after each epoch. */
    default boolean wantsEpochSnapshots() {
        return false;
    }

    /** Rank 0 alone gets snapshots, and must close each. */
    default void snapshotTaken(SnapshotCopy copy) {
        copy.close();
    }
}
