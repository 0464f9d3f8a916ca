package io.ringfire.internal.train;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.ConvolutionOp;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.Parameter;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Stage;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.train.data.RowSource;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.TrainingSpec;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Computes the filters of whitening convolutions from the first training rows, which are a random sample because rows
 * are sorted by a hash. Every rank does the same fp64 arithmetic on the same rows, and gets the same bits.
 */
final class Whitening {
    private static final int IMAGES = 5000;
    private static final double EPSILON = 5e-4;
    private static final int CHUNK_BYTES = 1 << 20;

    private final ConvolutionOp op;
    private final String input;
    private final RowSource source;
    private final Shape image;
    private final Scaling scaling;

    /** The places in an image where the kernel fits. */
    private final int down;

    private final int across;

    /** For each element of a patch, its value at each place in one image. */
    private final double[][] patches;

    private Whitening(Node node, TrainingSpec spec, RowSource source) {
        this.source = source;
        op = (ConvolutionOp) node.op();
        input = node.inputs().get(0);
        image = source.storedShape(input).orElse(spec.graph().shape(input));
        scaling = requireNonNull(spec.scaling().get(input));
        down = image.height() - (op.height().size() - 1) * op.height().dilation();
        across = image.width() - (op.width().size() - 1) * op.width().dilation();
        patches = new double[op.channels() / 2][down * across];
    }

    /** The stage's whitening filters that are still zeros, as fresh ones are; those that were loaded stay. */
    static Weights missing(TrainingSpec spec, Stage stage, Weights start, RowSource source, RankControl control) {
        Map<String, TensorData> filters = new LinkedHashMap<>();
        for (Node node : spec.graph().nodes()) {
            if (stage.holds(node) && ConvolutionOp.whitens(node.op())) {
                Parameter filter = spec.graph().parameters(node).get(0);
                if (start.get(filter.name()).allMatch(value -> value == 0)) {
                    filters.computeIfAbsent(
                            filter.name(), name -> new Whitening(node, spec, source).filter(filter.shape(), control));
                }
            }
        }
        return new Weights(filters);
    }

    private TensorData filter(Shape shape, RankControl control) {
        List<Eigenpair> pairs = Eigenpair.of(secondMoments(control));
        int size = patches.length;
        return TensorData.of(DataType.F64, shape, i -> {
            Eigenpair pair = pairs.get(i / size % size);
            return (i / size < size ? 1 : -1)
                    * pair.vector().get(i % size)
                    / Math.sqrt(Math.max(0, pair.value()) + EPSILON);
        });
    }

    private double[][] secondMoments(RankControl control) {
        int images = (int) Math.min(IMAGES, source.rows());
        DataType type = source.type(input);
        int rowBytes = image.elements() * type.bytes();
        int chunk = Math.max(1, CHUNK_BYTES / rowBytes);
        ByteBuffer bytes = DataType.U8.allocate((long) chunk * rowBytes);
        double[] pixels = new double[image.elements()];
        double[][] sums = new double[patches.length][patches.length];
        for (int row = 0; row < images; row++) {
            if (row % chunk == 0) {
                control.advanced(RankControl.Phase.LOADING);
                source.readInput(input, row, Math.min(chunk, images - row), bytes.clear());
            }
            standardise(bytes, row % chunk * rowBytes, type, pixels);
            addProducts(pixels, sums);
            if (!Arrays.stream(sums).flatMapToDouble(Arrays::stream).allMatch(Double::isFinite)) {
                throw new BadInputException("whitening met a NaN or an infinity in the input '" + input
                        + "' of the row with id " + source.id(row) + ". This is bad data: mend or drop such rows.");
            }
        }
        double count = (double) images * down * across;
        double[][] moments = new double[patches.length][patches.length];
        for (int a = 0; a < patches.length; a++) {
            for (int b = 0; b < patches.length; b++) {
                moments[a][b] = sums[Math.max(a, b)][Math.min(a, b)] / count;
            }
        }
        return moments;
    }

    private void standardise(ByteBuffer bytes, int start, DataType type, double[] pixels) {
        int plane = image.height() * image.width();
        for (int channel = 0; channel < image.channels(); channel++) {
            double mean = scaling.mean().get(channel);
            double factor = 1 / scaling.deviation().get(channel);
            for (int i = channel * plane; i < (channel + 1) * plane; i++) {
                pixels[i] = (type.get(bytes, start + i * type.bytes()) - mean) * factor;
            }
        }
    }

    /** Adds to the lower triangle. */
    private void addProducts(double[] pixels, double[][] sums) {
        Window rows = op.height();
        Window columns = op.width();
        for (int a = 0; a < patches.length; a++) {
            int channel = a / columns.size() / rows.size();
            int top = channel * image.height() + a / columns.size() % rows.size() * rows.dilation();
            int left = a % columns.size() * columns.dilation();
            for (int y = 0; y < down; y++) {
                System.arraycopy(pixels, (top + y) * image.width() + left, patches[a], y * across, across);
            }
            for (int b = 0; b <= a; b++) {
                sums[a][b] += dot(patches[a], patches[b]);
            }
        }
    }

    /** In four chains, since each addition of one chain has to wait for the last. */
    private static double dot(double[] x, double[] y) {
        double first = 0;
        double second = 0;
        double third = 0;
        double fourth = 0;
        int whole = x.length & -4;
        for (int i = 0; i < whole; i += 4) {
            first += x[i] * y[i];
            second += x[i + 1] * y[i + 1];
            third += x[i + 2] * y[i + 2];
            fourth += x[i + 3] * y[i + 3];
        }
        for (int i = whole; i < x.length; i++) {
            first += x[i] * y[i];
        }
        return first + second + third + fourth;
    }
}
