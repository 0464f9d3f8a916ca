package io.ringfire.internal.data.source;

import io.ringfire.internal.data.FeatureColumn;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.image.ImageFolder;
import io.ringfire.internal.datasets.image.ImageFolder.ImageFile;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Image files, with their labels if they lie in a folder for each class. The images stay encoded, and a file is opened only if its bytes are needed. */
record ImageListing(ImageFolder folder) implements Listing {
    private static final String IMAGE = "image";
    private static final String LABEL = "label";

    /** What opening and decoding a file costs, as bytes read. */
    private static final long FILE_COST = 16 << 10;

    @Override
    public StructType schema() {
        StructType images = new StructType()
                .add(RowLayout.ID, DataTypes.LongType, false)
                .add(FeatureColumn.PATH, DataTypes.StringType, false)
                .add(IMAGE, DataTypes.BinaryType, false);
        return folder.classNames().isEmpty()
                ? images
                : images.add(LABEL, DataTypes.IntegerType, false, LabelCodec.metadata(folder.classNames()));
    }

    @Override
    public long bytes() {
        return folder.files().stream()
                .mapToLong(file -> file.bytes() + FILE_COST)
                .sum();
    }

    @Override
    public List<ScanPartition> slices(long targetBytes) {
        List<ImageFile> files = folder.files();
        List<ScanPartition> slices = new ArrayList<>();
        int first = 0;
        long bytes = 0;
        for (int end = 1; end <= files.size(); end++) {
            bytes += files.get(end - 1).bytes() + FILE_COST;
            if (bytes >= targetBytes || end == files.size()) {
                slices.add(new Files(first, List.copyOf(files.subList(first, end))));
                first = end;
                bytes = 0;
            }
        }
        return slices;
    }

    private record Files(long firstId, List<ImageFile> files) implements ScanPartition {
        @Override
        public Rows open(Configuration conf, List<String> columns) {
            return new Rows(
                    IntStream.range(0, files.size())
                            .mapToObj(i -> columns.stream()
                                    .<@Nullable Object>map(name -> value(conf, i, name))
                                    .toList())
                            .iterator(),
                    () -> {});
        }

        private Object value(Configuration conf, int index, String column) {
            ImageFile file = files.get(index);
            return switch (column) {
                case RowLayout.ID -> firstId + index;
                case FeatureColumn.PATH -> UTF8String.fromString(file.path().toString());
                case IMAGE -> file.read(conf);
                case LABEL -> file.label();
                default -> throw new IllegalStateException("there is no column '" + column + "'");
            };
        }
    }
}
