package io.ringfire.internal.data.source;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.SparkInternals;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;

/** What {@code spark.read().format("ringfire")} finds. Spark makes one for each load. */
public final class RingfireSource implements TableProvider, DataSourceRegister {
    public static final String NAME = "ringfire";
    public static final String SPLIT = "split";
    public static final String IGNORE_COLUMNS = "ignoreColumns";

    private static final List<String> OPTIONS = List.of("path", SPLIT, IGNORE_COLUMNS);

    /** Spark asks for the schema and then for the table; the files are listed once for both. */
    private @Nullable RingfireTable inferred;

    @Override
    public String shortName() {
        return NAME;
    }

    @Override
    public StructType inferSchema(CaseInsensitiveStringMap options) {
        inferred = open(options);
        return inferred.schema();
    }

    @Override
    public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> properties) {
        RingfireTable table = inferred == null ? open(new CaseInsensitiveStringMap(properties)) : inferred;
        inferred = null;
        return table;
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
