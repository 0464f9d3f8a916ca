package io.ringfire.internal.train.data;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.UpdateRule;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.TrainingSpec;
import java.util.Arrays;
import java.util.List;

/** Fills a rank's step inputs for any step of a run. It has no cursor: a batch depends only on the step number. */
public final class Batches implements Shard.Order {
    private final TrainingSpec spec;
    private final Placement placement;
    private final UpdateRule rule;
    private final Lanes lanes;
    private final Augmenter augmenter;
    private final long stepsPerEpoch;
    private int[][] orders = {};
    private int orderedEpoch = -1;

    public Batches(TrainingSpec spec, Placement placement, RowSource source) {
        this.spec = spec;
        this.placement = placement;
        RowReader reader = new RowReader("training", source, spec);
        rule = spec.training().rule();
        stepsPerEpoch = spec.stepsPerEpoch(source.rows());
        lanes = Lanes.of(source.rows(), spec.batchSize(), reader.inputBytes(), spec.seed());
        augmenter = Augmenter.of(spec, reader.crops());
    }

    public long stepsPerEpoch() {
        return stepsPerEpoch;
    }

    /** The first of the rows that this rank owns. */
    public long firstRow() {
        return lanes.start(placement.firstSlot());
    }

    public long endRow() {
        return lanes.start(placement.firstSlot() + placement.slots());
    }

    /** Steps count from 1, over all epochs. */
    public int realRows(long step) {
        return lanes.realRows((step - 1) % stepsPerEpoch);
    }

    public double learningRate(long step) {
        return learningRate(step, spec.epochs());
    }

    private double learningRate(long step, int epochs) {
        return spec.descent().learningRate() * spec.descent().schedule().factor(step, stepsPerEpoch, epochs);
    }

    /** The rows in this rank's real slots at a step. */
    @Override
    public long[] rows(long step) {
        int epoch = epoch(step);
        if (epoch != orderedEpoch) {
            orders = new int[placement.share(spec.batchSize())][];
            Arrays.setAll(orders, slot -> lanes.order(placement.firstSlot() + slot, epoch));
            orderedEpoch = epoch;
        }
        int position = (int) ((step - 1) % stepsPerEpoch);
        long[] rows = new long[placement.share(realRows(step))];
        Arrays.setAll(rows, slot -> lanes.start(placement.firstSlot() + slot) + orders[slot][position]);
        return rows;
    }

    @Override
    public long lastBatch() {
        return stepsPerEpoch * spec.epochs();
    }

    @Override
    public long blockStart(int slot, long row) {
        return row - (row - lanes.start(placement.firstSlot() + slot)) % lanes.blockRows();
    }

    /** No more than the longest lane, so that short lanes do not read their neighbours. */
    @Override
    public int blockRows() {
        return (int) Math.min(lanes.blockRows(), lanes.start(1));
    }

    /** Sends a step's inputs, and its rows if they are streamed. Returns the length of the longest row. */
    public int send(long step, StepInputs stepInputs, Shard shard, Workspace workspace, RankControl control) {
        return send(step, learningRate(step), stepInputs, shard, workspace, control);
    }

    /** The same, with another rate than the schedule's. */
    public int send(
            long step, double rate, StepInputs stepInputs, Shard shard, Workspace workspace, RankControl control) {
        long[] rows = rows(step);
        int longest = shard.pick(step, rows, stepInputs, workspace, control);
        stepInputs.setStep(step, rule);
        stepInputs.set(StepInputs.Scalar.LEARNING_RATE, rate);
        List<Integer> spans = rule.spans();
        for (int i = 0; i < spans.size(); i++) {
            int epochs = Math.min(spans.get(i), spec.epochs());
            stepInputs.setRate(i + 1, epoch(step) < epochs ? learningRate(step, epochs) : 0);
        }
        stepInputs.set(StepInputs.Scalar.ROWS, realRows(step));
        for (int slot = 0; slot < rows.length; slot++) {
            augmenter.draw(stepInputs, slot, epoch(step), rows[slot]);
        }
        stepInputs.send(workspace);
        return longest;
    }

    private int epoch(long step) {
        return (int) ((step - 1) / stepsPerEpoch);
    }
}
