package io.ringfire.internal.cluster;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.cpu.HostMemory;
import io.ringfire.internal.ring.Membership;
import io.ringfire.internal.ring.Ring;
import io.ringfire.internal.ring.RingEndpoint;
import io.ringfire.internal.ring.RpcClient;
import io.ringfire.internal.ring.RpcException;
import io.ringfire.internal.ring.TransportSettings;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.StepResult;
import io.ringfire.internal.weights.ByteSource;
import io.ringfire.internal.weights.ChunkingStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Runs one task as a rank: it registers with the driver, joins the ring, opens and tests its device, and does its work.
 */
public final class RankSession {
    private final RankLaunch launch;
    private final int rank;
    private final RankState rankState;
    private final RpcClient driver;
    private final HeartbeatSender heartbeats;
    private final RankHook hook;
    private final Resources resources;
    private final Collectives collectives;
    private final Device device;
    private final Backend backend;
    private final Optional<Long> memoryShare;

    static void run(RankLaunch launch) {
        TaskContext task = TaskContext.get();
        TransportSettings transport = SparkInternals.transport(launch.appId(), launch.settings());
        int stage = launch.work().stageOf(task.partitionId());
        RankState rankState = new RankState(launch.settings().get(Settings.TIMEOUT), stage);
        DeviceOffer offer = Devices.offer(
                launch.request(), SparkEnv.get().blockManager().blockManagerId().host(), launch.settings());
        RankHook hook =
                launch.settings().get(Settings.HOOK).map(RankSession::loadHook).orElseGet(() -> new RankHook() {});
        try (RingEndpoint endpoint = launch.workers() == 1 ? null : RingEndpoint.bind(transport);
                RpcClient driver = connect(launch, transport, hook);
                HeartbeatSender heartbeats =
                        new HeartbeatSender(launch, task, driver, hello(endpoint, offer), rankState);
                Resources resources = new Resources()) {
            try {
                launch.work().run(new RankSession(launch, hook, rankState, driver, heartbeats, resources, endpoint));
                rankState.advance(RankControl.Phase.DONE);
            } catch (RuntimeException | Error e) {
                rankState.fail(Failure.of(e, task.partitionId()));
                heartbeats.stop("rank " + task.partitionId() + " failed");
                throw e;
            }
        }
    }

    private static RpcClient connect(RankLaunch launch, TransportSettings transport, RankHook hook) {
        try {
            return RpcClient.connect(
                    transport,
                    hook.route(TaskContext.getPartitionId(), RankHook.DRIVER, launch.driverAddress()),
                    launch.settings().get(Settings.TIMEOUT));
        } catch (RpcException e) {
            throw new JobFailedException(
                    "a worker cannot reach the driver (%s). If a firewall parts them, open a range of ports, and name it in %s"
                            .formatted(e.getMessage(), Settings.PORTS.key()),
                    e);
        }
    }

    private static Heartbeat.Hello hello(@Nullable RingEndpoint endpoint, DeviceOffer offer) {
        return new Heartbeat.Hello(
                SparkEnv.get().executorId(),
                ProcessHandle.current().pid(),
                endpoint == null ? "" : endpoint.address(),
                offer);
    }

    private RankSession(
            RankLaunch launch,
            RankHook hook,
            RankState rankState,
            RpcClient driver,
            HeartbeatSender heartbeats,
            Resources resources,
            @Nullable RingEndpoint endpoint) {
        this.launch = launch;
        this.rankState = rankState;
        this.driver = driver;
        this.heartbeats = heartbeats;
        this.resources = resources;
        rank = TaskContext.getPartitionId();
        this.hook = hook;
        Heartbeat.Roster roster = heartbeats.awaitRoster();
        device = roster.device();
        rankState.setOnGpu(device.gpu() != null);

        advanced(RankControl.Phase.CONNECTING);
        collectives = hook.wrap(
                endpoint == null ? Collectives.ALONE : new RingCollectives(join(endpoint, roster.addresses())));
        advanced(RankControl.Phase.CHECKING);
        backend = resources.own(Devices.open(device, launch.cpuThreads(), launch.settings()));
        // No rank allocates much before the first collective, which waits for this one.
        memoryShare = device.gpu() == null && roster.onHost() > 1
                ? Optional.of(HostMemory.share(roster.inProcess(), roster.onHost()))
                : Optional.empty();
        if (backend.kind().equals("reference")) {
            warn("Training is about 40 times slower than it could be: "
                    + SparkEnv.get().blockManager().blockManagerId().host() + " uses " + backend.description());
        } else if (device.gpu() == null
                && launch.cpuThreads() == 1
                && !launch.settings().isSet(Settings.CPU_THREADS)
                && !Cluster.isLocal(SparkEnv.get().conf())) {
            note("Each worker computes on one thread; to give it more, raise spark.task.cpus");
        }
    }

    /** Once joined, the ring waits for as long as the driver lets it, since only the driver knows who is advancing. */
    private Ring join(RingEndpoint endpoint, List<String> addresses) {
        List<String> routes = IntStream.range(0, addresses.size())
                .mapToObj(peer -> peer == rank ? addresses.get(peer) : hook.route(rank, peer, addresses.get(peer)))
                .toList();
        AtomicReference<Consumer<String>> abort = new AtomicReference<>(reason -> endpoint.close());
        heartbeats.onStop(reason -> requireNonNull(abort.get()).accept(reason));
        AtomicBoolean joined = new AtomicBoolean();
        Membership membership = new Membership(launch.run(), launch.attempt(), rank, routes);
        Ring ring = resources.own(endpoint.join(membership, launch.settings().get(Settings.TIMEOUT), joined::get));
        joined.set(true);
        abort.set(ring::abort);
        heartbeats.watch(ring);
        if (launch.settings().get(Settings.SHARED_MEMORY)) {
            shareMemory(ring);
        }
        return ring;
    }

    /** Shared memory is not encrypted. */
    private void shareMemory(Ring ring) {
        if (SparkInternals.transport(launch.appId(), launch.settings()).encrypts()) {
            note("Gradients are summed over encrypted TCP");
            return;
        }
        String host =
                hook.host(rank, SparkEnv.get().blockManager().blockManagerId().host());
        ring.shareMemory(host)
                .ifPresent(why ->
                        warn("Workers on " + host + " sum over TCP, which is slower than shared memory: " + why));
        int hosts = ring.hosts().size();
        String between = hosts == 1 ? "" : " on each of " + hosts + " hosts, and over TCP between them";
        note("Gradients are summed " + (hosts == ring.size() ? "over TCP" : "in shared memory" + between));
    }

    private static RankHook loadHook(String name) {
        try {
            return Class.forName(name, true, Thread.currentThread().getContextClassLoader())
                    .asSubclass(RankHook.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new BadInputException("cannot load the hook " + name + ": " + e, e);
        }
    }

    public Collectives collectives() {
        return collectives;
    }

    public Device device() {
        return device;
    }

    public Backend backend() {
        return backend;
    }

    /** For a CPU worker that is not alone on its host: its part of the memory that was free when all began. */
    public Optional<Long> memoryShare() {
        return memoryShare;
    }

    public Settings settings() {
        return launch.settings();
    }

    public Configuration hadoop() {
        return launch.hadoop().value();
    }

    /** Closes a resource when the rank ends, before its device and its ring. */
    public <T extends AutoCloseable> T own(T resource) {
        return resources.own(resource);
    }

    /** Tells the driver that the rank is not stuck. Throws if the rank must stop. Only the task's thread calls it. */
    public void advanced(RankControl.Phase phase) {
        rankState.advance(phase);
        heartbeats.throwIfStopped();
        hook.advanced(launch.attempt(), rank, phase, rankState.step());
    }

    /** For work on another thread that the rank may come to wait for. Throws if the rank must stop. */
    public void advancedAside() {
        rankState.advance();
        heartbeats.throwIfStopped();
    }

    /** Whether the driver has asked for one. */
    public boolean wantsCheckpoint() {
        return heartbeats.wantsCheckpoint();
    }

    public void throwIfStopped() {
        heartbeats.throwIfStopped();
    }

    /** Sends the rank's result to the driver, a piece at a time. */
    public void sendResult(Folder.Contents result) {
        Duration timeout = launch.settings().get(Settings.TIMEOUT);
        try (OutputStream out = new ChunkingStream(ByteSource.PIECE_BYTES, piece -> {
            advancedAside();
            driver.ask(Supervisor.resultPiece(launch.run(), rank, piece), timeout);
        })) {
            result.writeTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Tells the driver how much device memory the rank holds. */
    public void holds(long bytes) {
        rankState.setMemory(bytes);
    }

    public void report(StepResult step) {
        rankState.add(step, rank == 0);
    }

    public void report(EpochResult epoch) {
        if (rank == 0) {
            rankState.add(epoch);
            heartbeats.hurry();
        }
    }

    /** Puts a line in the driver's log, once however many ranks say it. */
    public void note(String text) {
        rankState.add(new Heartbeat.Note(false, text));
    }

    public void warn(String text) {
        rankState.add(new Heartbeat.Note(true, text));
    }
}
