package io.ringfire.internal.cluster;

import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.ring.RingException;
import io.ringfire.internal.ring.RpcException;
import io.ringfire.internal.train.run.FaultyRankException;
import io.ringfire.internal.train.run.NonFiniteException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.SocketException;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;

/**
 * Why a rank stopped.
 *
 * @param suspect the rank that the failure points to, or -1
 * @param trace the stack trace, for failures that Ringfire did not foresee
 */
record Failure(Kind kind, int suspect, String message, String trace) {
    /** Root causes come first: a failure of a later kind is often only the echo of an earlier one on another rank. */
    enum Kind {
        BAD_INPUT,
        NON_FINITE,
        FAULTY_RANK,
        UNFORESEEN,
        CORRUPTION,
        MISMATCH,
        TIMEOUT,
        CONNECTION,
        ABORTED
    }

    static Failure of(Throwable thrown, int rank) {
        String message = String.valueOf(thrown.getMessage());
        if (!(thrown instanceof RingException)
                && !Thread.currentThread().isInterrupted()
                && Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                        .limit(20)
                        .anyMatch(cause -> cause instanceof SocketException)) {
            return new Failure(Kind.CONNECTION, -1, message, "");
        } else if (SparkInternals.isBadInput(thrown)) {
            return new Failure(Kind.BAD_INPUT, rank, message, "");
        } else if (thrown instanceof NonFiniteException e) {
            return new Failure(Kind.NON_FINITE, e.rank(), message, "");
        } else if (thrown instanceof FaultyRankException e) {
            return new Failure(Kind.FAULTY_RANK, e.rank(), message, "");
        } else if (thrown instanceof RingException e) {
            return new Failure(Kind.valueOf(e.kind().name()), e.seenBy() == rank ? e.peer() : -1, message, "");
        } else if (thrown instanceof CancellationException
                || Thread.currentThread().isInterrupted()) {
            return new Failure(Kind.ABORTED, -1, message, "");
        }
        if (thrown instanceof RpcException e && e.reason() != RpcException.Reason.HANDLER) {
            return new Failure(Kind.CONNECTION, -1, message, "");
        }
        StringWriter trace = new StringWriter();
        thrown.printStackTrace(new PrintWriter(trace));
        return new Failure(Kind.UNFORESEEN, rank, thrown.toString(), trace.toString());
    }
}
