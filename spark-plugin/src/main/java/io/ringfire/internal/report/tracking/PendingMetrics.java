package io.ringfire.internal.report.tracking;

import io.ringfire.internal.progress.Curve;
import io.ringfire.internal.progress.Metrics;
import io.ringfire.internal.progress.RunRecord;
import io.ringfire.internal.train.run.EpochResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The metrics that a sink has not received yet. They are read from the fit's history, which thins out the steps of a
 * long run, so an outage needs little memory. Steps that a retry repeats are sent only once.
 */
final class PendingMetrics {
    private final List<Scalar> waiting = new ArrayList<>();
    private long lastStep;
    private int lastEpoch;

    /** Adds what is new in the run. */
    void collect(RunRecord run, boolean ended) {
        long now = System.currentTimeMillis();
        List<Curve.Point> curve = run.curve();
        for (Curve.Point point : curve) {
            boolean growing = !ended
                    && point.step() == run.step()
                    && point.count() < curve.get(0).count();
            if (point.step() > lastStep && !growing) {
                lastStep = point.step();
                add("step/", lastStep, Metrics.of(point), now);
            }
        }
        for (EpochResult epoch : run.epochs()) {
            if (epoch.epoch() > lastEpoch) {
                lastEpoch = epoch.epoch();
                add("", lastEpoch, Metrics.of(epoch), now);
            }
        }
    }

    /** A run's table shows each metric's last value. So the kept epoch's are repeated, one position after the last epoch. */
    void repeatKeptEpoch(RunRecord run) {
        if (run.keptEpoch() > 0) {
            long now = System.currentTimeMillis();
            if (run.keptEpoch() < lastEpoch) {
                add("", lastEpoch + 1L, Metrics.of(run.modelsEpoch().orElseThrow()), now);
            }
            waiting.add(new Scalar("best_epoch", lastEpoch, run.keptEpoch(), now));
        }
    }

    private void add(String prefix, long position, Map<String, Number> figures, long millis) {
        figures.forEach((name, value) -> {
            if (!name.equals("step") && !name.equals("epoch")) {
                waiting.add(new Scalar(prefix + name, position, value.doubleValue(), millis));
            }
        });
    }

    /** Writes at least once. What the sink does not take stays. */
    void drainTo(Sink sink, RunRecord run) throws IOException {
        do {
            List<Scalar> batch = waiting.subList(0, Math.min(waiting.size(), Sink.MAX_SCALARS));
            sink.write(run, List.copyOf(batch));
            batch.clear();
        } while (!waiting.isEmpty());
    }
}
