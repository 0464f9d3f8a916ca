package io.ringfire.internal.connector;

import static io.ringfire.internal.common.BadInputException.require;
import static io.ringfire.internal.data.source.RingfireTable.IGNORE_COLUMNS;
import static io.ringfire.internal.data.source.RingfireTable.SPLIT;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.source.RingfireTable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** Serves one load or save of {@code format("ringfire")}. */
final class SourceProvider implements TableProvider, CreatableRelationProvider {
    private static final List<String> OPTIONS = List.of("path", SPLIT, IGNORE_COLUMNS);

    /** Spark asks for the schema and then for the table; the files are listed once for both. */
    private @Nullable RingfireTable inferred;

    @Override
    public StructType inferSchema(CaseInsensitiveStringMap options) {
        inferred = open(options);
        return inferred.schema();
    }

    @Override
    public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> properties) {
        // With nothing inferred, this is a write. A table that can do nothing sends Spark to createRelation.
        Table table = inferred == null ? new Unwritten(schema) : inferred;
        inferred = null;
        return table;
    }

    @Override
    public BaseRelation createRelation(
            SQLContext context,
            SaveMode mode,
            scala.collection.immutable.Map<String, String> options,
            Dataset<Row> data) {
        Map<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Object option : ScalaInterop.toList(options)) {
            Tuple2<?, ?> pair = (Tuple2<?, ?>) requireNonNull(option);
            given.put(String.valueOf(pair._1()), String.valueOf(pair._2()));
        }
        FolderSaver.save(data, mode, given);
        return new BaseRelation() {
            @Override
            public SQLContext sqlContext() {
                return context;
            }

            @Override
            public StructType schema() {
                return data.schema();
            }
        };
    }

    private record Unwritten(StructType given) implements Table {
        @Override
        public String name() {
            return RingfireTable.FORMAT;
        }

        @Override
        @SuppressWarnings("deprecation") // Spark 3.5 leaves it abstract.
        public StructType schema() {
            return given;
        }

        @Override
        public Set<TableCapability> capabilities() {
            return Set.of();
        }
    }

    private static RingfireTable open(CaseInsensitiveStringMap options) {
        require(
                options.containsKey("path") && !options.containsKey("paths"),
                "the format 'ringfire' reads one path, given to load; for several, take the union of their DataFrames");
        options.keySet()
                .forEach(key -> require(
                        OPTIONS.stream().anyMatch(key::equalsIgnoreCase),
                        "'%s' is not an option of the format 'ringfire'; its options are %s",
                        key,
                        OPTIONS));
        SerializableConfiguration hadoop = SparkInternals.hadoop(SparkSession.active());
        Folder location = Folder.at(hadoop.value(), requireNonNull(options.get("path")));
        return RingfireTable.open(
                hadoop, location.path(), names(options, SPLIT), Set.copyOf(names(options, IGNORE_COLUMNS)));
    }

    private static List<String> names(CaseInsensitiveStringMap options, String key) {
        return Arrays.stream(options.getOrDefault(key, "").split(","))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
    }
}
