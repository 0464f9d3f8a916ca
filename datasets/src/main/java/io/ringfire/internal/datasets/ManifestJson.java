package io.ringfire.internal.datasets;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.SerializationFeature;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.common.MayBeAbsent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** The manifest as text. Unknown keys are ignored, so that a later release can add some. */
final class ManifestJson {
    private static final String FORMAT = "ringfire-folder";
    private static final int VERSION = 1;

    private enum Encoding {
        RAW;

        @Override
        public String toString() {
            return "raw";
        }
    }

    private record Document(
            String format,
            int version,
            List<StoredColumn> columns,
            List<String> classNames,
            Map<String, StoredSplit> splits) {}

    private record StoredColumn(
            String name,
            Column.Role role,
            ElementType type,
            List<Integer> shape,
            Encoding encoding,
            @MayBeAbsent @Nullable ImageRule origin,
            @MayBeAbsent(otherwise = "[]") List<String> assembledFrom,
            @MayBeAbsent @Nullable Integer sparseSize) {
        static StoredColumn of(Column column) {
            ImageRule origin = column.rule().equals(ImageRule.AS_IS) ? null : column.rule();
            return new StoredColumn(
                    column.name(),
                    column.role(),
                    column.type(),
                    column.shape(),
                    Encoding.RAW,
                    origin,
                    column.parts(),
                    column.sparseSize() == 0 ? null : column.sparseSize());
        }

        Column toColumn() {
            return new Column(
                    name,
                    role,
                    type,
                    shape,
                    origin == null ? ImageRule.AS_IS : origin,
                    assembledFrom,
                    requireNonNullElse(sparseSize, 0));
        }
    }

    private record StoredSplit(
            long rows,
            String fingerprint,
            @MayBeAbsent @Nullable LabelRange labelRange,
            Map<String, ColumnStatistics> statistics,
            List<Partition> partitions) {
        static StoredSplit of(Split split) {
            return new StoredSplit(
                    split.rows(), split.fingerprint(), split.labelRange(), split.statistics(), split.partitions());
        }

        Split toSplit(String name) {
            Split split = new Split(partitions, fingerprint, statistics, labelRange);
            require(
                    rows == split.rows(),
                    "split '%s' has %d rows, not the sum over its partitions, %d",
                    name,
                    rows,
                    split.rows());
            return split;
        }
    }

    private ManifestJson() {}

    static String format(Manifest manifest) {
        Map<String, StoredSplit> splits = new LinkedHashMap<>();
        manifest.splits().forEach((name, split) -> splits.put(name, StoredSplit.of(split)));
        List<StoredColumn> columns =
                manifest.layout().columns().stream().map(StoredColumn::of).toList();
        return Json.writePretty(
                new Document(FORMAT, VERSION, columns, manifest.classNames(), splits),
                Json.PRETTY.with(SerializationFeature.WRITE_ENUMS_USING_TO_STRING));
    }

    static Manifest parse(String text, Path file) {
        JsonNode tree;
        try {
            tree = Json.parse(text, file.toString());
            Json.requireFormat(tree, FORMAT, VERSION, file.toString());
        } catch (BadInputException e) {
            throw new DataException(e.getMessage() + "; " + PartitionFile.REMEDY, e);
        }
        try {
            Document document = Json.read(
                    tree,
                    Document.class,
                    Json.reader(Document.class)
                            .with(DeserializationFeature.READ_ENUMS_USING_TO_STRING)
                            .without(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES),
                    "its JSON");
            Map<String, Split> splits = new LinkedHashMap<>();
            document.splits().forEach((name, split) -> splits.put(name, split.toSplit(name)));
            return new Manifest(
                    new RowLayout(document.columns().stream()
                            .map(StoredColumn::toColumn)
                            .toList()),
                    document.classNames(),
                    splits);
        } catch (BadInputException | DataException e) {
            throw new DataException(file + " is damaged (" + e.getMessage() + "); " + PartitionFile.REMEDY, e);
        }
    }
}
