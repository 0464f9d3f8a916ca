package io.ringfire.internal.train.data;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Stage;
import io.ringfire.internal.graph.Stages;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.train.run.TrainingSpec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.DoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads all columns of a data set: the network's inputs in order, the label, and any weight. Any thread may call it. */
public final class RowReader {
    private final String name;
    private final RowSource source;
    private final TrainingSpec spec;
    private final List<String> inputs;
    private final Optional<ImageCrops> crops;
    private final DataType[] types;
    private final int[] widths;
    private final int idLength;

    /** Whether the stage needs a column on its device. */
    private final boolean[] used;

    public RowReader(String name, RowSource source, TrainingSpec spec) {
        this(name, source, spec, Stages.whole(spec.graph()).get(0));
    }

    public RowReader(String name, RowSource source, TrainingSpec spec, Stage stage) {
        this.name = name;
        this.source = source;
        this.spec = spec;
        inputs = spec.graph().inputs();
        idLength = spec.graph().length();
        crops = ImageCrops.of(
                spec.graph(),
                input -> source.storedShape(input).orElse(spec.graph().shape(input)),
                spec.augmentation().resizedCrop() > 0);
        List<Slice> oneRow = columns(stored(1));
        types = oneRow.stream().map(Slice::type).toArray(DataType[]::new);
        widths = oneRow.stream()
                .mapToInt(column -> Math.toIntExact(column.bytes()))
                .toArray();
        used = new boolean[widths.length];
        for (int column = 0; column < used.length; column++) {
            used[column] = column < inputs.size() ? stage.inputs().contains(inputs.get(column)) : stage.isLast();
        }
    }

    /** Room on the host for some rows, a buffer for each column. */
    final class Rows {
        private final ByteBuffer[] columns = new ByteBuffer[widths.length];

        private Rows(int capacity) {
            Arrays.setAll(columns, column -> DataType.U8.allocate((long) capacity * widths[column]));
        }

        /** A view of one row. */
        Rows row(int row) {
            Rows view = new Rows(0);
            Arrays.setAll(
                    view.columns,
                    column -> ByteBuffer.wrap(columns[column].array(), row * widths[column], widths[column])
                            .slice()
                            .order(ByteOrder.LITTLE_ENDIAN));
            return view;
        }

        void copy(int row, Rows from, int fromRow) {
            for (int column = 0; column < columns.length; column++) {
                columns[column]
                        .clear()
                        .put(
                                row * widths[column],
                                from.columns[column].clear(),
                                fromRow * widths[column],
                                widths[column]);
            }
        }

        void upload(int count, Workspace workspace, List<Slice> targets, long firstRow) {
            for (int column = 0; column < columns.length && count > 0; column++) {
                if (!used[column]) {
                    continue;
                }
                long elements = widths[column] / types[column].bytes();
                workspace.write(
                        targets.get(column).part(firstRow * elements, count * elements),
                        columns[column].clear().limit(count * widths[column]));
            }
        }

        /** The length of a row's ids without their padding; 0 if the network has no {@link Graph#length}. */
        int length(int row) {
            int longest = 0;
            for (int column = 0; column < inputs.size() && idLength > 0; column++) {
                if (spec.graph().holdsIds(inputs.get(column))) {
                    longest = Math.max(
                            longest,
                            RowLengths.of(
                                    columns[column].clear(),
                                    row * widths[column],
                                    widths[column],
                                    widths[column] / idLength));
                }
            }
            return longest;
        }

        boolean isFinite() {
            return IntStream.range(0, columns.length)
                    .allMatch(column -> Arrays.stream(types[column].decode(columns[column].clear()))
                            .allMatch(Double::isFinite));
        }
    }

    Rows allocate(int capacity) {
        return new Rows(capacity);
    }

    public long rows() {
        return source.rows();
    }

    public long rowBytes() {
        return Arrays.stream(widths).asLongStream().sum();
    }

    public long deviceRowBytes() {
        return IntStream.range(0, widths.length)
                .filter(column -> used[column])
                .mapToLong(column -> widths[column])
                .sum();
    }

    /** The bytes of one row's inputs. */
    long inputBytes() {
        return Arrays.stream(widths, 0, inputs.size()).asLongStream().sum();
    }

    Optional<ImageCrops> crops() {
        return crops;
    }

    public StoredRows stored(long capacity) {
        return new StoredRows(
                name,
                capacity,
                inputs.stream().collect(Collectors.toMap(input -> input, source::type)),
                crops.map(ImageCrops::stored).orElse(null),
                source.isWeighted(),
                idLength);
    }

    List<Slice> columns(StoredRows stored) {
        List<Slice> columns = new ArrayList<>();
        inputs.forEach(input -> columns.add(stored.input(spec.graph(), input)));
        columns.add(stored.labels(spec.graph(), spec.objective()));
        if (stored.weighted()) {
            columns.add(stored.weights());
        }
        return columns;
    }

    long id(long row) {
        return source.id(row);
    }

    /** Also checks the labels and weights, which kernels use as they are. */
    void read(long firstRow, int count, Rows target) {
        for (int input = 0; input < inputs.size(); input++) {
            source.readInput(inputs.get(input), firstRow, count, target.columns[input].clear());
        }
        int labels = inputs.size();
        source.readLabels(firstRow, count, target.columns[labels].clear());
        check(target, labels, firstRow, count, label -> spec.objective().fault(label, spec.graph()));
        if (source.isWeighted()) {
            source.readWeights(firstRow, count, target.columns[labels + 1].clear());
            check(
                    target,
                    labels + 1,
                    firstRow,
                    count,
                    weight -> weight >= 0 && Double.isFinite(weight)
                            ? Optional.empty()
                            : Optional.of("the weight %s, but weights must be finite and 0 or more"));
        }
    }

    private void check(Rows rows, int column, long firstRow, int count, DoubleFunction<Optional<String>> faults) {
        for (int at = 0; at < count * widths[column]; at += types[column].bytes()) {
            double value = types[column].get(rows.columns[column], at);
            Optional<String> fault = faults.apply(value);
            if (fault.isPresent()) {
                throw new BadInputException("row " + source.id(firstRow + at / widths[column]) + " of the " + name
                        + " data has " + String.format(Locale.ROOT, fault.get(), value));
            }
        }
    }
}
