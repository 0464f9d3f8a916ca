package io.ringfire.internal.cluster;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.ring.ChannelName;
import io.ringfire.internal.train.run.RankControl;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out from the ranks' last heartbeats what went wrong, and which rank caused it. */
final class FailureAnalyzer {
    /** A rank that beats each second and has been silent for this long is probably gone. */
    static final double QUIET_SECONDS = 3;

    static final String STOPPED = "Training stopped: ";

    private static final String OPEN_PORTS =
            "open a range of ports between them, and name it in " + Settings.PORTS.key() + ".";

    private FailureAnalyzer() {}

    /** Whether a rank has been silent, or all have stood still, for longer than the timeout. */
    static boolean isStalled(List<RankStatus> ranks, double timeout) {
        List<RankStatus> running = running(ranks);
        return running.stream().anyMatch(rank -> rank.silent() > timeout)
                || (!running.isEmpty() && ranks.stream().allMatch(rank -> rank.idle() > timeout));
    }

    /** A silent rank and a blocked link may be retried. */
    static JobFailedException stall(List<RankStatus> ranks, double timeout) {
        String advice = " If it is only slow, raise " + Settings.TIMEOUT.key() + ".";
        List<RankStatus> running = running(ranks);
        Optional<RankStatus> silent = running.stream()
                .filter(rank -> rank.silent() > Math.max(QUIET_SECONDS, timeout / 2))
                .max(Comparator.comparingDouble(RankStatus::silent));
        if (silent.isPresent()) {
            return new WorkerLostException(
                    report(
                            ranks,
                            silent.get(),
                            String.format(
                                    Locale.ROOT,
                                    "%s has sent no heartbeat for %.0f s: its process is frozen, or cut off from the driver, so its stack is not known.%s",
                                    silent.get().name(),
                                    silent.get().silent(),
                                    advice)),
                    silent.get().beat().hello().executor(),
                    null);
        }
        if (running.stream().allMatch(FailureAnalyzer::isConnecting)) {
            return new JobFailedException(
                    report(ranks, null, "the workers cannot connect to each other; " + OPEN_PORTS), null);
        }
        Optional<RankStatus> stuck =
                running.stream().filter(rank -> rank.waiting().isEmpty()).findFirst();
        if (stuck.isPresent()) {
            return new JobFailedException(
                    report(
                            ranks,
                            stuck.get(),
                            String.format(
                                    Locale.ROOT,
                                    "%s has made no progress for %.0f s, and waits for no other rank.%s",
                                    stuck.get().name(),
                                    stuck.get().idle(),
                                    advice)),
                    null);
        }
        List<String> links = blockedLinks(ranks);
        if (!links.isEmpty()) {
            return new WorkerLostException(
                    report(
                            ranks,
                            null,
                            "nothing gets through " + String.join(", or through ", links)
                                    + ". Check the network between those hosts."),
                    null,
                    null);
        }
        // Ranks of different stages are in different calls even when all is well.
        Optional<RankStatus> odd = ranks.get(0).beat().stage() >= 0
                ? Optional.empty()
                : oddOneOut(
                        ranks,
                        rank -> rank.waiting().stream()
                                .map(RingState.Channel::lastCall)
                                .toList());
        return new JobFailedException(
                report(
                        ranks,
                        odd.orElse(null),
                        odd.map(rank -> rank.name() + " is in a collective that the other ranks are not in.")
                                .orElse("the ranks wait for each other in different collectives.")),
                null);
    }

    private static boolean isConnecting(RankStatus rank) {
        return rank.beat().phase() == RankControl.Phase.CONNECTING;
    }

    /** The failure that explains the others, with the rank that reported it. */
    static Optional<RankStatus> rootCause(List<RankStatus> ranks) {
        return ranks.stream()
                .filter(rank -> rank.beat().failure() != null)
                .min(Comparator.comparing((RankStatus rank) -> failureOf(rank).kind())
                        .thenComparing(rank -> failureOf(rank).suspect() < 0));
    }

    /** A rank that stopped beating without saying goodbye: its executor has died. */
    static Optional<RankStatus> vanished(List<RankStatus> ranks) {
        return running(ranks).stream()
                .filter(rank -> rank.silent() > QUIET_SECONDS && rank.beat().failure() == null)
                .findFirst();
    }

    static String explain(List<RankStatus> ranks, RankStatus reporter) {
        Failure failure = failureOf(reporter);
        Optional<RankStatus> suspect =
                ranks.stream().filter(rank -> rank.rank() == failure.suspect()).findFirst();
        String message = failure.message().replaceFirst("\\.$", "") + ".";
        return switch (failure.kind()) {
            case BAD_INPUT -> ranks.size() == 1 ? failure.message() : reporter.name() + ": " + failure.message();
            case NON_FINITE, FAULTY_RANK ->
                message
                        + suspect.map(rank -> " This concerns " + rank.name() + ".")
                                .orElse("");
            case UNFORESEEN ->
                report(ranks, null, reporter.name() + " failed: " + failure.message()) + "\n" + failure.trace();
            case MISMATCH ->
                report(
                        ranks,
                        null,
                        message
                                + outOfStep(ranks)
                                        .map(rank -> " The one out of step is " + rank.name() + ".")
                                        .orElse(""));
            case CORRUPTION, TIMEOUT, CONNECTION ->
                report(
                        ranks,
                        null,
                        message
                                + suspect.map(rank ->
                                                " The link joins " + rank.name() + " and " + reporter.name() + ".")
                                        .orElse("")
                                + (isConnecting(reporter) ? " If a firewall parts the workers, " + OPEN_PORTS : ""));
            case ABORTED -> report(ranks, null, message);
        };
    }

    static Failure failureOf(RankStatus rank) {
        return requireNonNull(rank.beat().failure());
    }

    private static List<RankStatus> running(List<RankStatus> ranks) {
        return ranks.stream().filter(rank -> !rank.beat().ended()).toList();
    }

    private static List<String> blockedLinks(List<RankStatus> ranks) {
        List<String> links = new ArrayList<>();
        for (RankStatus from : ranks) {
            for (RankStatus to : ranks) {
                RingState sender = from.beat().ring();
                RingState receiver = to.beat().ring();
                if (sender != null
                        && receiver != null
                        && sender.sent().get(to.rank()) > receiver.received().get(from.rank())) {
                    links.add("the link from " + from.name() + " to " + to.name());
                }
            }
        }
        return links;
    }

    /** The rank that made another call than the rest at some position of some channel. Stages share only the control channel. */
    private static Optional<RankStatus> outOfStep(List<RankStatus> ranks) {
        Map<String, Map<Integer, String>> calls = new TreeMap<>();
        for (RankStatus rank : ranks) {
            rank.channels()
                    .forEach(channel -> channel.recent()
                            .forEach((sequence, call) -> calls.computeIfAbsent(
                                            String.format(
                                                    Locale.ROOT,
                                                    "%s %19d %d",
                                                    channel.name(),
                                                    sequence,
                                                    channel.name().equals(ChannelName.CONTROL.name())
                                                            ? -1
                                                            : rank.beat().stage()),
                                            key -> new HashMap<>())
                                    .put(rank.rank(), call)));
        }
        return calls.values().stream()
                .flatMap(made -> oddOneOut(
                        ranks.stream()
                                .filter(rank -> made.containsKey(rank.rank()))
                                .toList(),
                        rank -> requireNonNull(made.get(rank.rank())))
                        .stream())
                .findFirst();
    }

    /** The one rank that differs from all the others, which takes three ranks to tell. */
    private static Optional<RankStatus> oddOneOut(List<RankStatus> ranks, Function<RankStatus, Object> trait) {
        Collection<List<RankStatus>> camps =
                ranks.stream().collect(Collectors.groupingBy(trait)).values();
        return ranks.size() < 3 || camps.size() != 2
                ? Optional.empty()
                : camps.stream()
                        .filter(camp -> camp.size() == 1)
                        .map(camp -> camp.get(0))
                        .findFirst();
    }

    private static String report(List<RankStatus> ranks, @Nullable RankStatus culprit, String headline) {
        String table = ranks.stream().map(rank -> "\n  " + rank.standing()).collect(Collectors.joining());
        String stack = culprit == null || culprit.beat().stack() == null
                ? ""
                : "\nThe stack of rank " + culprit.rank() + ":\n"
                        + culprit.beat().stack();
        return STOPPED + headline + "\nWhere each rank stood:" + table + stack;
    }
}
