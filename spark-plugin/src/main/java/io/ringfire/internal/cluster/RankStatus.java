package io.ringfire.internal.cluster;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What the driver knows of one rank: its last heartbeat, and for how many seconds it has been silent and idle. */
record RankStatus(Heartbeat beat, @Nullable Device device, double silent, double idle) {
    int rank() {
        return beat.rank();
    }

    List<RingState.Channel> channels() {
        return beat.ring() == null ? List.of() : beat.ring().channels();
    }

    List<RingState.Channel> waiting() {
        return beat.ring() == null ? List.of() : beat.ring().waiting();
    }

    /** Such as "rank 1 (host a, executor 2, pid 77, CPU)". */
    String name() {
        Heartbeat.Hello hello = beat.hello();
        return "rank " + rank() + " (" + (beat.stage() < 0 ? "" : "stage " + beat.stage() + ", ") + "host "
                + hello.offer().host() + ", executor " + hello.executor() + ", pid " + hello.pid()
                + (device == null ? "" : ", " + device) + ")";
    }

    RankFigures figures() {
        return new RankFigures(
                rank(),
                beat.stage(),
                beat.hello().offer().host(),
                beat.hello().executor(),
                device == null ? "" : device.toString(),
                beat.phase(),
                beat.step(),
                beat.timing(),
                beat.memoryBytes(),
                beat.heapBytes(),
                silent > FailureAnalyzer.QUIET_SECONDS && !beat.ended() ? silent : 0,
                beat.ended() || waiting().isEmpty() ? -1 : waiting().get(0).waitingFor());
    }

    /** A line for the table under a failure. */
    String standing() {
        StringBuilder line = new StringBuilder(
                name() + ": " + beat.phase().name().toLowerCase(Locale.ROOT) + ", after step " + beat.step());
        if (silent > FailureAnalyzer.QUIET_SECONDS && !beat.ended()) {
            line.append(String.format(Locale.ROOT, ", last heard %.0f s ago", silent));
        }
        for (RingState.Channel channel : channels()) {
            if (channel.waitingFor() >= 0) {
                line.append(String.format(
                        Locale.ROOT,
                        "; waiting %.0f s for rank %d in %s",
                        channel.waitingSeconds(),
                        channel.waitingFor(),
                        channel.lastCall()));
            } else if (!channel.last().isEmpty()) {
                line.append("; last ").append(channel.lastCall());
            }
        }
        return line.toString();
    }
}
