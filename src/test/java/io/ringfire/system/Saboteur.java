package io.ringfire.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.cluster.RankHook;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.ring.RpcClient;
import io.ringfire.internal.ring.RpcException;
import io.ringfire.internal.ring.TransportSettings;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.RankControl;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.Message;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.SparkSession;

/** Runs inside each rank, and brings about the one fault that the test has ordered for its first attempt. */
public final class Saboteur implements RankHook {
    enum Fault {
        NONE,
        /** SIGKILL, between two collectives of a step. */
        KILL,
        /** SIGSTOP. */
        FREEZE,
        /** The training thread blocks until it is interrupted, while heartbeats continue. */
        STICK,
        /** One more collective, on the channel that the step uses next. */
        EXTRA,
        /** One more collective, on a channel that no other rank is using. */
        EXTRA_ELSEWHERE,
        /** The link to the next rank swallows everything. */
        CUT,
        /** The driver's replies are lost while it still hears the rank, as when a link returns too late. */
        UNANSWERED,
        FLIP,
        /** Each step takes 60 ms longer. */
        SLOW,
        /** Each step takes 3 s longer while there is one worker. */
        SLOW_ALONE,
        /** Loading takes 8 s, in small pieces. */
        SLOW_START,
        /** Records what is sent to the next rank and the driver, and the plain gradients; and knocks with no secret. */
        LISTEN
    }

    /** Where the ranks pretend to be. */
    enum Placement {
        /** In shared memory. */
        ONE_HOST,
        /** Rank 0 by itself, and the others on a second host. */
        TWO_LEVELS,
        /** On sockets. */
        APART
    }

    static final int STEP = 11;
    private static final String ORDER = "ringfire.test.fault";
    private static final String PLACEMENT = "ringfire.test.placement";

    private final Fault fault;
    private final Placement placement;
    private final Path scratch;
    private final AtomicBoolean done = new AtomicBoolean();
    private volatile boolean armed;
    private Collectives ring;

    static void order(SparkSession spark, Fault fault, int rank, Path scratch) {
        spark.conf().set("spark.ringfire.internal.hook", Saboteur.class.getName());
        spark.sparkContext().setLocalProperty(ORDER, fault + " " + rank + " " + scratch);
    }

    /** For the fits that follow; null for where the ranks really are. */
    static void place(SparkSession spark, Placement placement) {
        spark.sparkContext().setLocalProperty(PLACEMENT, placement == null ? null : placement.name());
    }

    @Override
    public String host(int rank, String host) {
        return switch (placement) {
            case ONE_HOST -> host;
            case TWO_LEVELS -> "host " + Math.min(rank, 1);
            case APART -> "host " + rank;
        };
    }

    public Saboteur() {
        placement = Placement.valueOf(
                Objects.requireNonNullElse(TaskContext.get().getLocalProperty(PLACEMENT), "ONE_HOST"));
        String[] order = Objects.requireNonNullElse(TaskContext.get().getLocalProperty(ORDER), "NONE 0 .")
                .split(" ", 3);
        fault = Integer.parseInt(order[1]) == TaskContext.getPartitionId() ? Fault.valueOf(order[0]) : Fault.NONE;
        scratch = Path.of(order[2]);
    }

    /** Sends this JVM, or another that the test has started, a signal. */
    static void signal(String name, long pid) {
        try {
            new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid).start().waitFor();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void advanced(int attempt, int rank, RankControl.Phase phase, long step) {
        armed = attempt == 0 && step >= STEP;
        if (fault == Fault.SLOW && phase == RankControl.Phase.TRAINING) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(60));
        } else if (fault == Fault.SLOW_ALONE && phase == RankControl.Phase.TRAINING && ring.size() == 1) {
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(3));
        } else if (fault == Fault.SLOW_START && phase == RankControl.Phase.LOADING) {
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(8) / 3);
        }
        if (!armed) {
            return;
        }
        if (fault == Fault.FREEZE && strikes()) {
            signal("STOP", ProcessHandle.current().pid());
        } else if (fault == Fault.UNANSWERED) {
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
        } else if (fault == Fault.STICK && strikes()) {
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
        } else if ((fault == Fault.EXTRA || fault == Fault.EXTRA_ELSEWHERE) && strikes()) {
            ExchangeStep.Channel channel =
                    fault == Fault.EXTRA ? ExchangeStep.Channel.STATISTICS : ExchangeStep.Channel.CONTROL;
            ring.allReduce(channel, DataType.F64.encode(1), DataType.F64, "one too many");
        } else if (fault == Fault.KILL && ring.size() == 1 && strikes()) {
            die();
        }
    }

    /** Checkpoints are written in the background, so a run that keeps them gets time to finish its first. */
    private void die() {
        try {
            Await.until(
                    "a checkpoint is whole",
                    Duration.ofSeconds(30),
                    () -> Stream.of(scratch.toFile().listFiles())
                            .filter(run -> new File(run, "run.json").exists())
                            .allMatch(run -> Stream.of(run.list()).anyMatch(name -> name.startsWith("step-"))));
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        signal("KILL", ProcessHandle.current().pid());
    }

    /** True once; it leaves the time and the process id for the test. */
    private boolean strikes() {
        if (done.getAndSet(true)) {
            return false;
        }
        append(
                "struck",
                (System.currentTimeMillis() + " " + ProcessHandle.current().pid()).getBytes(UTF_8));
        return true;
    }

    @Override
    public String route(int rank, int peer, String address) {
        boolean next = peer == rank + 1;
        if (fault == Fault.CUT && next) {
            return Relay.to(address, (bytes, length) -> !armed || !(strikes() || done.get()));
        }
        if (fault == Fault.UNANSWERED && peer == DRIVER) {
            return Relay.to(address, (bytes, length) -> true, (bytes, length) -> !armed);
        }
        if (fault == Fault.FLIP && next) {
            return Relay.to(address, (bytes, length) -> {
                if (armed && length > 600 && strikes()) {
                    bytes[length - 9] ^= 4;
                }
                return true;
            });
        }
        if (fault == Fault.LISTEN && (next || peer == DRIVER)) {
            String name = next ? "ring" : "driver";
            append(name + ".knock", knock(address).getBytes(UTF_8));
            return Relay.to(address, (bytes, length) -> {
                append(name + ".wire", Arrays.copyOf(bytes, length));
                return true;
            });
        }
        return address;
    }

    /** What a client of this application, but without its secret, gets from one of its ports. */
    private static String knock(String address) {
        Duration wait = Duration.ofSeconds(10);
        try (RpcClient client = RpcClient.connect(
                TransportSettings.of(Map.of(), SparkEnv.get().conf().getAppId(), null), address, wait)) {
            return "answered: " + new String(client.ask("{}".getBytes(UTF_8), wait), UTF_8);
        } catch (RpcException e) {
            return e.reason() + ": " + e.getMessage();
        }
    }

    @Override
    public Collectives wrap(Collectives collectives) {
        ring = collectives;
        return new Collectives() {
            @Override
            public int rank() {
                return ring.rank();
            }

            @Override
            public int size() {
                return ring.size();
            }

            @Override
            public void allReduce(
                    ExchangeStep.Channel channel, ByteBuffer values, DataType type, String label, int stride) {
                if (armed && channel == ExchangeStep.Channel.BUCKETS && fault == Fault.KILL && strikes()) {
                    die();
                }
                if (armed && channel == ExchangeStep.Channel.BUCKETS && fault == Fault.LISTEN && strikes()) {
                    byte[] plain = new byte[values.remaining()];
                    values.get(0, plain);
                    append("gradients", plain);
                }
                ring.allReduce(channel, values, type, label, stride);
            }

            @Override
            public void send(Message message) {
                if (armed && fault == Fault.KILL && strikes()) {
                    die();
                }
                ring.send(message);
            }

            @Override
            public void receive(Message message) {
                ring.receive(message);
            }

            @Override
            public void abort(String reason) {
                ring.abort(reason);
            }
        };
    }

    private synchronized void append(String file, byte[] bytes) {
        try {
            Files.write(scratch.resolve(file), bytes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
