package io.ringfire.internal.connector;

import io.ringfire.internal.compat.JavaVersion;
import io.ringfire.internal.data.source.RingfireTable;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** What {@code format("ringfire")} finds. Spark makes one for a read of any format, so it does nothing until it is used. */
public final class RingfireSource implements TableProvider, CreatableRelationProvider, DataSourceRegister {
    private @Nullable SourceProvider provider;

    private SourceProvider provider() {
        JavaVersion.problem().ifPresent(problem -> {
            throw new UnsupportedOperationException(problem);
        });
        if (provider == null) {
            provider = new SourceProvider();
        }
        return provider;
    }

    @Override
    public String shortName() {
        return RingfireTable.FORMAT;
    }

    /** Otherwise Spark would ask for the schema of a path that is yet to be written. */
    @Override
    public boolean supportsExternalMetadata() {
        return true;
    }

    @Override
    public StructType inferSchema(CaseInsensitiveStringMap options) {
        return provider().inferSchema(options);
    }

    @Override
    public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> properties) {
        return provider().getTable(schema, partitioning, properties);
    }

    @Override
    public BaseRelation createRelation(
            SQLContext context,
            SaveMode mode,
            scala.collection.immutable.Map<String, String> options,
            Dataset<Row> data) {
        return provider().createRelation(context, mode, options, data);
    }
}
