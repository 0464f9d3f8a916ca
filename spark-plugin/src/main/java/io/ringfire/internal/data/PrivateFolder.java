package io.ringfire.internal.data;

import io.ringfire.internal.common.RemovalWatcher;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.common.Threads;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.Storage;
import io.ringfire.internal.model.RunLock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.UUID;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.ShutdownHookManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A temporary folder that only its owner can read, and that does not outlast the driver. It is removed on close, or at
 * JVM exit. After a kill, a watching process removes a local one at once, and the next fit removes any other.
 */
final class PrivateFolder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PrivateFolder.class);
    private static final String PREFIX = "ringfire-staging-";
    private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

    /** After Spark has stopped, at 40, and before file systems close, at 10. */
    private static final int SHUTDOWN_PRIORITY = 20;

    private final Resources resources = new Resources();
    private final Folder folder;
    private final Runnable removal = this::remove;

    PrivateFolder(Folder parent) {
        folder = parent.child(PREFIX + UUID.randomUUID());

        ShutdownHookManager.get().addShutdownHook(removal, SHUTDOWN_PRIORITY);
        resources.closeOnFailure(() -> {
            try {
                if (folder.isLocal()) {
                    resources.own(new RemovalWatcher(folder.path().toUri().getPath()));
                }
                resources.own(folder::delete);
                folder.fs().mkdirs(parent.path());
                FileSystem.mkdirs(folder.fs(), folder.path(), new FsPermission("700"));
            } catch (IOException e) {
                throw Storage.failure("create", folder.path(), e);
            }
            return resources.own(RunLock.take(folder));
        });
        removeAbandoned(parent);
    }

    Folder folder() {
        return folder;
    }

    private static void removeAbandoned(Folder parent) {
        try {
            for (FileStatus other :
                    parent.fs().listStatus(parent.path(), path -> path.getName().startsWith(PREFIX))) {
                removeIfAbandoned(new Folder(parent.fs(), other.getPath()));
            }
        } catch (IOException e) {
            LOG.debug("Cannot list {}", parent, e);
        }
    }

    private static void removeIfAbandoned(Folder other) {
        try {
            if (RunLock.isAbandoned(other, ABANDONED_AFTER)) {
                LOG.info("Removing {}, which a killed driver has left", other);
                other.delete();
            }
        } catch (UncheckedIOException | DataException e) {
            LOG.debug("{} is another user's, or has gone", other, e);
        }
    }

    /** A failure here must not lose the model that was trained. */
    private synchronized void remove() {
        try {
            Threads.despiteInterrupt(resources::close);
        } catch (RuntimeException e) {
            LOG.warn("The staged rows in {} could not be removed: {}", folder, e.getMessage());
        }
    }

    @Override
    public void close() {
        if (!ShutdownHookManager.get().isShutdownInProgress()) {
            ShutdownHookManager.get().removeShutdownHook(removal);
            remove();
        }
    }
}
