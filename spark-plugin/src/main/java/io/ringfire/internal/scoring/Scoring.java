package io.ringfire.internal.scoring;

import io.ringfire.internal.cluster.Device;
import io.ringfire.internal.cluster.DeviceOffer;
import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.cluster.Devices;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.cuda.Gpu;
import io.ringfire.internal.data.InvalidRowException;
import io.ringfire.internal.graph.Graph;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Scores a partition in batches.
 *
 * @param nodes those whose values are wanted
 * @param inputTypes the inputs that they depend on, and how each is packed
 * @param batchSize 0 to have it chosen for the device
 */
public record Scoring(
        SharedModel model,
        List<String> nodes,
        Map<String, DataType> inputTypes,
        DeviceRequest request,
        int batchSize,
        Settings settings)
        implements Serializable {
    private static final Logger LOG = LoggerFactory.getLogger(Scoring.class);

    /** How items of some kind are scored. */
    public interface Items<T, R> {
        /** Appends an item's value for one input, or throws an {@link InvalidRowException}. */
        void pack(T item, String input, ByteBuffer target);

        /** {@code values} has each node's. */
        R result(T item, List<double[]> values);

        /** What stands for an item that cannot be scored, if anything; {@code position} counts within the partition. */
        Optional<R> invalid(T item, long position, InvalidRowException problem);
    }

    /** The inputs that a model's predictions depend on. */
    public static List<String> neededInputs(Graph graph) {
        return graph.inputsOf(List.of(graph.trainedOutput()));
    }

    /** Call it in a task. */
    public <T, R> Iterator<R> run(Iterator<T> partition, Items<T, R> items) {
        if (!partition.hasNext()) {
            return Collections.emptyIterator();
        }
        DeviceOffer offer = Devices.offer(request, "", settings);
        Device device = chooseDevice(offer);
        int rows = batchSize > 0
                ? batchSize
                : ScoringBatch.rows(
                        model.spec().graph(),
                        nodes,
                        device,
                        SparkEnv.get().conf(),
                        offer.gpus().size());
        ScorerPool.Lease scorer = borrow(device, rows);
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) ended -> scorer.close());
        return batches(partition, items, scorer, rows);
    }

    /** One item alone, in a task or on the driver. */
    <T, R> R runOne(T item, Items<T, R> items) {
        try (ScorerPool.Lease scorer = borrow(chooseDevice(Devices.offer(request, "", settings)), 1)) {
            return batches(List.of(item).iterator(), items, scorer, 1).next();
        }
    }

    private ScorerPool.Lease borrow(Device device, int rows) {
        TaskContext task = TaskContext.get();
        int threads = settings.get(Settings.CPU_THREADS) > 0
                ? settings.get(Settings.CPU_THREADS)
                : task == null ? 1 : task.cpus();
        return ScorerPool.borrow(
                new ScorerPool.Key(model.id(), nodes, inputTypes, device, rows),
                model,
                () -> Devices.open(device, threads, settings));
    }

    private <T, R> Iterator<R> batches(Iterator<T> partition, Items<T, R> items, ScorerPool.Lease scorer, int rows) {
        Map<String, ByteBuffer> buffers = new HashMap<>();
        inputTypes.forEach((input, type) -> buffers.put(
                input,
                type.allocate((long) rows * model.spec().graph().shape(input).elements())));

        return new Iterator<>() {
            private final Deque<R> ready = new ArrayDeque<>();
            private long position;

            @Override
            public boolean hasNext() {
                while (ready.isEmpty() && partition.hasNext()) {
                    scoreBatch();
                }
                return !ready.isEmpty();
            }

            @Override
            public R next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return ready.remove();
            }

            private void scoreBatch() {
                List<T> batch = new ArrayList<>();
                Map<Integer, InvalidRowException> problems = new HashMap<>();
                buffers.values().forEach(ByteBuffer::clear);
                while (batch.size() < rows && partition.hasNext()) {
                    T item = partition.next();
                    buffers.values().forEach(ByteBuffer::mark);
                    try {
                        buffers.forEach((input, target) -> items.pack(item, input, target));
                    } catch (InvalidRowException e) {
                        buffers.values().forEach(ByteBuffer::reset);
                        problems.put(batch.size(), e);
                    }
                    batch.add(item);
                }
                buffers.values().forEach(ByteBuffer::flip);
                int valid = batch.size() - problems.size();
                List<double[][]> values = valid == 0 ? List.of() : scorer.score(buffers, valid);
                for (int i = 0, scored = 0; i < batch.size(); i++, position++) {
                    InvalidRowException problem = problems.get(i);
                    if (problem == null) {
                        int place = scored++;
                        List<double[]> row =
                                values.stream().map(node -> node[place]).toList();
                        if (row.stream().flatMapToDouble(Arrays::stream).allMatch(Double::isFinite)) {
                            ready.add(items.result(batch.get(i), row));
                            continue;
                        }
                        problem = new InvalidRowException(
                                "the network's output is NaN or infinite; the row's features are, or are far outside what it was trained on");
                    }
                    items.invalid(batch.get(i), position, problem).ifPresent(ready::add);
                }
            }
        };
    }

    /** Without a GPU from Spark, tasks spread over the visible ones by partition. */
    private Device chooseDevice(DeviceOffer offer) {
        List<Gpu> gpus = offer.gpus().isEmpty()
                ? List.of()
                : List.of(offer.gpus()
                        .get(TaskContext.getPartitionId() % offer.gpus().size()));
        DeviceRequest.Choice choice =
                request.choose(List.of(new DeviceOffer(offer.host(), gpus, offer.assigned(), offer.whyNone())), true);
        if (TaskContext.getPartitionId() == 0 && !choice.reason().isEmpty()) {
            LOG.info("Scoring on the {}{}", choice.devices().get(0), choice.note());
        }
        return choice.devices().get(0);
    }
}
