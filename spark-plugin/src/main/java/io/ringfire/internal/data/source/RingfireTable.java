package io.ringfire.internal.data.source;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.datasets.Splits;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.util.SerializableConfiguration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The splits that a load requested, as one table. Each split after the first adds a boolean column of its name, which
 * is true in its rows.
 */
public final class RingfireTable implements SupportsRead {
    public static final String FORMAT = "ringfire";
    public static final String SPLIT = "split";
    public static final String IGNORE_COLUMNS = "ignoreColumns";

    /** Not under "internal", whose log the command line shows: that prints the same notes once, and not for each split. */
    private static final Logger LOG = LoggerFactory.getLogger("io.ringfire.source");

    private static final long MIN_SLICE_BYTES = 1 << 20;
    private static final long MAX_SLICE_BYTES = 64 << 20;

    private final SerializableConfiguration hadoop;
    private final Path path;
    private final Map<String, Listing> splits;
    private final StructType schema;

    /** Fixed when the table is loaded, so that every query sees the same partitions, however executors come and go. */
    private final long sliceBytes;

    private RingfireTable(SerializableConfiguration hadoop, Path path, Map<String, Listing> splits) {
        this.hadoop = hadoop;
        this.path = path;
        this.splits = splits;
        StructType common = splits.values().iterator().next().schema();
        StructType marked = common;
        for (String name : splits.keySet().stream().skip(1).toList()) {
            require(
                    requireNonNull(splits.get(name)).schema().equals(common),
                    "the splits %s of %s differ in their columns or classes; read them apart",
                    splits.keySet(),
                    path);
            require(
                    !List.of(common.fieldNames()).contains(name),
                    "%s has a column named like its split '%s'; read the splits apart",
                    path,
                    name);
            marked = marked.add(name, DataTypes.BooleanType, false);
        }
        schema = marked;
        long bytes = splits.values().stream().mapToLong(Listing::bytes).sum();
        long share = bytes / SparkSession.active().sparkContext().defaultParallelism() + 1;
        sliceBytes = Math.max(MIN_SLICE_BYTES, Math.min(MAX_SLICE_BYTES, share));
    }

    public static RingfireTable open(
            SerializableConfiguration hadoop, Path path, List<String> names, Set<String> ignored) {
        DataLocation location = DataLocation.of(hadoop.value(), path);
        Splits<Supplier<Listing>> found = location.listings(hadoop.value(), ignored);
        location.notes().forEach(note -> LOG.warn("{}", note));
        Map<String, Listing> chosen = new LinkedHashMap<>();
        if (names.isEmpty()) {
            require(
                    found.byName().size() == 1,
                    "%s holds the splits %s; name the one to read with the option '%s'",
                    path,
                    found.byName().keySet(),
                    SPLIT);
            chosen.put(Splits.UNDIVIDED, found.select(null).get());
        }
        names.forEach(name -> chosen.put(name, found.select(name).get()));
        return new RingfireTable(hadoop, path, chosen);
    }

    /** If the frame is a Ringfire folder just as it was loaded, its splits by the names asked for; else none. */
    public static Map<String, FolderSplit> untouchedFolder(Dataset<?> frame) {
        Map<String, FolderSplit> folders = new LinkedHashMap<>();
        if (frame.queryExecution().analyzed() instanceof DataSourceV2Relation relation
                && relation.table() instanceof RingfireTable table) {
            table.splits.forEach((name, listing) -> {
                if (listing instanceof FolderListing folder) {
                    folders.put(name, folder.split());
                }
            });
        }
        return folders;
    }

    @Override
    public String name() {
        return FORMAT + " " + path;
    }

    @Override
    @SuppressWarnings("deprecation") // Spark 3.5 leaves it abstract.
    public StructType schema() {
        return schema;
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        return new TableScan(hadoop, splits, sliceBytes, schema);
    }
}
