package io.ringfire.internal.data;

import io.ringfire.internal.common.Threads;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.datasets.Storage;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A private folder for the rows of one fit. It is made when first needed, and removed on close or at JVM exit. */
public final class StagingFolder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StagingFolder.class);

    /** After Spark has stopped, at 40, and before file systems close, at 10. */
    private static final int SHUTDOWN_PRIORITY = 20;

    private final SparkSession spark;
    private final Folder folder;
    private final Runnable removal = this::remove;
    private boolean made;

    public StagingFolder(SparkSession spark, Settings settings) {
        this.spark = spark;
        Configuration conf = SparkInternals.hadoop(spark).value();
        String parent = settings.get(Settings.STAGING_DIR).orElseGet(() -> {
            FileSystem fs = Storage.of(conf, new Path("/"));
            return "file".equals(fs.getUri().getScheme())
                    ? new File(System.getProperty("java.io.tmpdir")).getAbsolutePath()
                    : new Path(fs.getHomeDirectory(), ".ringfire-staging").toString();
        });
        folder = Folder.at(conf, parent).child("ringfire-staging-" + UUID.randomUUID());
    }

    /** Returns the folder in which fits stage their rows. */
    public Folder requireWritable() {
        folder.parent().requireWritable("set " + Settings.STAGING_DIR.key() + " to a folder that can be written");
        return folder.parent();
    }

    /** The rows themselves if they lie in a Ringfire folder, else a staged copy. */
    public FolderSplit stage(String split, RowSet rows) {
        if (rows instanceof FolderSplit inPlace) {
            return inPlace;
        }
        if (!made) {
            requireWritable();
            made = true;
            ShutdownHookManager.get().addShutdownHook(removal, SHUTDOWN_PRIORITY);
            try {
                folder.fs().mkdirs(folder.path().getParent());
                FileSystem.mkdirs(folder.fs(), folder.path(), new FsPermission("700"));
            } catch (IOException e) {
                throw Storage.failure("create", folder.path(), e);
            }
        }
        return FolderSplit.of(FolderWriter.write(spark, Map.of(split, rows), folder.child(split)), split);
    }

    /** A failure here must not lose the model that was trained. */
    private void remove() {
        try {
            Threads.despiteInterrupt(folder::delete);
        } catch (RuntimeException e) {
            LOG.warn("The staged rows in {} could not be removed: {}", folder, e.getMessage());
        }
    }

    @Override
    public void close() {
        if (made && !ShutdownHookManager.get().isShutdownInProgress()) {
            ShutdownHookManager.get().removeShutdownHook(removal);
            remove();
        }
    }
}
