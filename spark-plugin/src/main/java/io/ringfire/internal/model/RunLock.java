package io.ringfire.internal.model;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.Resources;
import io.ringfire.internal.common.Threads;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.Storage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Marks a folder as a live run's, and keeps a second one out, on any file system. A run keeps an empty marker file there, and
 * replaces it with one of a new name at a steady pace. A marker that stays as it is was left by a run that died.
 */
public final class RunLock implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RunLock.class);
    private static final String MARKER = "_running-";
    private static final Duration RENEWAL = Duration.ofSeconds(2);
    private static final Duration DEAD_AFTER = RENEWAL.multipliedBy(4);
    private static final long POLL_MILLIS = 200;

    private final Folder folder;
    private final String own = MARKER + UUID.randomUUID() + "-";
    /** The folders that it had to create, innermost first. */
    private final List<Folder> created;

    private final CountDownLatch closing = new CountDownLatch(1);
    private final Thread renewer = new Thread(this::keepRenewing, "ringfire-run-lock");
    private long renewals;

    private RunLock(Folder folder) {
        this.folder = folder;
        created = Stream.iterate(folder, each -> !each.exists() && !each.path().isRoot(), Folder::parent)
                .toList();
    }

    /** Each run marks the folder before it looks, so two that start together cannot both miss the other. */
    public static RunLock take(Folder folder) {
        RunLock lock = new RunLock(folder);
        Resources resources = new Resources();
        resources.own(lock);
        return resources.closeOnFailure(() -> {
            lock.renew();
            lock.renewer.setDaemon(true);
            lock.renewer.start();
            lock.requireAlone();
            return lock;
        });
    }

    /** Whether the folder has a lock that has not been renewed for that long. */
    public static boolean isAbandoned(Folder folder, Duration age) {
        return Storage.list(folder.fs(), folder.path()).values().stream()
                .filter(file -> file.getPath().getName().startsWith(MARKER))
                .mapToLong(FileStatus::getModificationTime)
                .max()
                .stream()
                .anyMatch(renewed -> renewed < System.currentTimeMillis() - age.toMillis());
    }

    private List<String> others() {
        return folder.names().stream()
                .filter(name -> name.startsWith(MARKER) && !name.startsWith(own))
                .toList();
    }

    private void requireAlone() {
        List<String> first = others();
        if (!first.isEmpty()) {
            LOG.info(
                    "Waiting up to {} s to see whether the last run in {} is still alive",
                    DEAD_AFTER.toSeconds(),
                    folder);
        }
        long begin = System.nanoTime();
        for (List<String> now = first;
                !now.isEmpty() && System.nanoTime() - begin < DEAD_AFTER.toNanos();
                now = others()) {
            require(
                    first.containsAll(now),
                    "another fit is writing checkpoints to %s; wait for it to end, or give each fit a run id or an --out of its own",
                    folder);
            try {
                Thread.sleep(POLL_MILLIS);
            } catch (InterruptedException e) {
                throw Threads.unchecked(e, "the checkpoint folder was being locked");
            }
        }
        first.forEach(name -> folder.child(name).delete());
    }

    private void renew() {
        Path marker = folder.child(own + (renewals + 1)).path();
        try {
            folder.fs().create(marker, true).close();
        } catch (IOException | FSError e) {
            throw Storage.failure("create", marker, e);
        }
        folder.child(own + renewals++).delete();
    }

    private void keepRenewing() {
        try {
            while (!closing.await(RENEWAL.toMillis(), TimeUnit.MILLISECONDS)) {
                try {
                    renew();
                } catch (UncheckedIOException | DataException e) {
                    // The checkpoints fail too then, and warn of it.
                    LOG.debug("The lock could not be renewed", e);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Leaves no trace. A failure here must not lose the model that was trained. */
    @Override
    public void close() {
        closing.countDown();
        Threads.joinUninterruptibly(renewer, DEAD_AFTER);
        try {
            Threads.despiteInterrupt(() -> {
                folder.names().stream()
                        .filter(name -> name.startsWith(own))
                        .forEach(name -> folder.child(name).delete());
                created.forEach(Folder::deleteIfEmpty);
            });
        } catch (UncheckedIOException | DataException e) {
            LOG.warn("The lock in {} could not be removed: {}", folder, e.getMessage());
        }
    }
}
