package io.ringfire.internal.datasets;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Consecutive records of one CIFAR file. */
final class CifarChunk implements RowChunk {
    private final CifarKind kind;
    private final String fileUri;
    private final long firstRecord;
    private final int count;
    private final long firstId;

    CifarChunk(CifarKind kind, Path file, long firstRecord, int count, long firstId) {
        this.kind = kind;
        this.fileUri = file.toUri().toString();
        this.firstRecord = firstRecord;
        this.count = count;
        this.firstId = firstId;
    }

    @Override
    public long firstId() {
        return firstId;
    }

    @Override
    public int count() {
        return count;
    }

    @Override
    public List<PackedRow> read(Configuration conf) {
        Path file = new Path(URI.create(fileUri));
        int size = kind.recordBytes();
        byte[] records = Storage.read(Storage.of(conf, file), file, firstRecord * size, count * size);
        List<PackedRow> rows = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            Optional<String> problem = kind.labelProblem(records, i * size);
            if (problem.isPresent()) {
                throw new DataException("%s: record %s (counting from 0) has %s; mend the file, or download it again"
                        .formatted(file, firstRecord + i, problem.get()));
            }
            int pixels = i * size + kind.labelBytes();
            byte[] content = new byte[Cifar.LAYOUT.width()];
            RowLayout.view(content).put(records, pixels, CifarKind.PIXEL_BYTES).putInt(records[pixels - 1]);
            rows.add(new PackedRow(firstId + i, content));
        }
        return rows;
    }
}
