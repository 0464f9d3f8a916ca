package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** What the manifest needs to know of a written partition. Tasks return it to the driver. */
public final class PartitionSummary implements Serializable {
    /** The order of partitions within a split. */
    static final Comparator<PartitionSummary> ORDER = Comparator.<PartitionSummary>comparingLong(
                    summary -> summary.firstHash)
            .thenComparingLong(summary -> summary.firstId);

    private final String file;
    private final String layout;
    private long rows;
    private long bytes;
    private long checksum;
    private long firstHash;
    private long firstId;
    private long lastHash;
    private final long[] hashSums = new long[2];
    /** Empty once {@link #pool} has moved them to another summary. */
    private Moments[] moments;

    private int minLabel = Integer.MAX_VALUE;
    private int maxLabel = Integer.MIN_VALUE;

    private PartitionSummary(String file, RowLayout layout) {
        this.file = file;
        this.layout = layout.toString();
        moments = new Moments[layout.columns().size()];
    }

    public String file() {
        return file;
    }

    public long rows() {
        return rows;
    }

    /** Empty with no rows or no integer label column. */
    public Optional<LabelRange> labelRange() {
        return minLabel <= maxLabel ? Optional.of(new LabelRange(minLabel, maxLabel)) : Optional.empty();
    }

    /** Both lists as one, whose first summary with rows holds the moments of all. Those of a wide row take megabytes. */
    public static List<PartitionSummary> pool(List<PartitionSummary> some, List<PartitionSummary> others) {
        List<PartitionSummary> all = Stream.concat(some.stream(), others.stream())
                .filter(summary -> summary.rows > 0)
                .collect(Collectors.toCollection(ArrayList::new));
        all.stream().skip(1).filter(summary -> summary.moments.length > 0).forEach(summary -> {
            Moments[] total = all.get(0).moments;
            Arrays.setAll(total, i -> total[i].plus(summary.moments[i]));
            summary.moments = new Moments[0];
        });
        return all;
    }

    /** Joins partitions that have rows, given in order. */
    static Split merge(RowLayout layout, List<PartitionSummary> summaries) {
        long[] hashSums = new long[2];
        List<Partition> partitions = new ArrayList<>();
        PartitionSummary previous = null;
        for (PartitionSummary summary : summaries) {
            if (!summary.layout.equals(layout.toString())) {
                throw new IllegalStateException(
                        "%s has columns (%s), not (%s)".formatted(summary.file, summary.layout, layout));
            }
            if (previous != null && previous.lastHash > summary.firstHash) {
                throw new IllegalStateException("the hashes of %s and %s overlap; cut rows with RowHash.partitionOf"
                        .formatted(previous.file, summary.file));
            }
            hashSums[0] += summary.hashSums[0];
            hashSums[1] += summary.hashSums[1];
            partitions.add(new Partition(summary.file, summary.rows, summary.bytes, summary.checksum));
            previous = summary;
        }
        Map<String, ColumnStatistics> statistics = new LinkedHashMap<>();
        for (Column column : layout.columns()) {
            int index = layout.indexOf(column.name());
            Moments total = summaries.stream()
                    .filter(summary -> summary.moments.length > 0)
                    .map(summary -> summary.moments[index])
                    .reduce(Moments::plus)
                    .orElseThrow();
            statistics.put(column.name(), total.statistics());
        }
        long rows = partitions.stream().mapToLong(Partition::rows).sum();
        String digest = DigestUtils.sha256Hex(layout + "\n" + rows + "\n" + hashSums[0] + "\n" + hashSums[1]);
        LabelRange labels = summaries.stream()
                .flatMap(summary -> summary.labelRange().stream())
                .reduce(LabelRange::union)
                .orElse(null);
        return new Split(partitions, digest.substring(0, 32), statistics, labels);
    }

    /** Fills in a summary as rows are written. */
    static final class Builder {
        private final PartitionSummary summary;
        private final List<Moments.Accumulator> accumulators;
        private final int[] offsets;
        private final @Nullable Column integerLabel;
        private final int labelOffset;

        Builder(String file, RowLayout layout) {
            summary = new PartitionSummary(file, layout);
            accumulators =
                    layout.columns().stream().map(Moments.Accumulator::new).toList();
            offsets =
                    IntStream.range(0, accumulators.size()).map(layout::offset).toArray();
            integerLabel = layout.label()
                    .filter(label -> label.type() != ElementType.FLOAT32)
                    .orElse(null);
            labelOffset = integerLabel == null ? 0 : layout.offset(integerLabel.name());
        }

        void add(long id, byte[] content, long[] wideHash) {
            if (summary.rows++ == 0) {
                summary.firstHash = wideHash[0];
                summary.firstId = id;
            }
            summary.lastHash = wideHash[0];
            summary.hashSums[0] += wideHash[0];
            summary.hashSums[1] += wideHash[1];
            ByteBuffer row = RowLayout.view(content);
            for (int i = 0; i < offsets.length; i++) {
                accumulators.get(i).add(row, offsets[i]);
            }
            if (integerLabel != null) {
                ElementType type = integerLabel.type();
                for (int at = labelOffset, end = at + integerLabel.width(); at < end; at += type.bytes()) {
                    int label = type == ElementType.UINT8 ? content[at] & 0xFF : row.getInt(at);
                    summary.minLabel = Math.min(summary.minLabel, label);
                    summary.maxLabel = Math.max(summary.maxLabel, label);
                }
            }
        }

        PartitionSummary build(long bytes, long checksum) {
            summary.bytes = bytes;
            summary.checksum = checksum;
            Arrays.setAll(summary.moments, i -> accumulators.get(i).moments());
            return summary;
        }
    }
}
