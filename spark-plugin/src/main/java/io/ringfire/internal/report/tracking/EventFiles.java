package io.ringfire.internal.report.tracking;

import io.ringfire.internal.datasets.Storage;
import io.ringfire.internal.progress.RunRecord;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.io.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes a fit's TensorBoard event files. It appends to one file, and starts another after a failed write. On an object
 * store a file is visible only once it is closed, so each write makes a new file there.
 */
final class EventFiles implements Sink {
    private static final Logger LOG = LoggerFactory.getLogger(EventFiles.class);
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final Configuration hadoop;
    private final Path root;
    private final Instant began = Instant.now();
    private @Nullable FSDataOutputStream open;
    private int files;
    private boolean announced;
    private boolean hasParams;
    private boolean growsInView = true;

    EventFiles(Configuration hadoop, Path root) {
        this.hadoop = hadoop;
        this.root = root;
    }

    @Override
    public String name() {
        return "TensorBoard's folder " + root;
    }

    @Override
    public Duration pause() {
        return Duration.ofSeconds(growsInView ? 1 : 30);
    }

    @Override
    public void write(RunRecord run, List<Scalar> scalars) throws IOException {
        boolean withParams = !hasParams && run.state() != RunRecord.State.PREPARING;
        if (announced && !withParams && scalars.isEmpty()) {
            return;
        }
        Path folder = new Path(root, TIME.format(began) + "-" + run.id());
        FSDataOutputStream out = open == null ? create(folder) : open;
        open = null;
        try {
            if (out.getPos() == 0) {
                Events.write(Events.version(System.currentTimeMillis()), out);
            }
            if (withParams) {
                Events.write(Events.table("params", run.params(), began.toEpochMilli()), out);
            }
            for (Scalar scalar : scalars) {
                Events.write(Events.scalar(scalar), out);
            }
            publish(out);
        } finally {
            if (open == null) {
                IOUtils.closeStream(out);
            }
        }
        hasParams |= withParams;
        if (!announced) {
            announced = true;
            LOG.info("TensorBoard's events are in {}", folder);
        }
    }

    /** TensorBoard reads a folder's files in the order of their names. */
    private FSDataOutputStream create(Path folder) throws IOException {
        String name =
                String.format(Locale.ROOT, "events.out.tfevents.%d.ringfire.%06d", began.getEpochSecond(), files++);
        return Storage.of(hadoop, folder).create(new Path(folder, name), false);
    }

    /** Keeps the file open only if readers can see what is in it so far. */
    private void publish(FSDataOutputStream out) throws IOException {
        growsInView = out.hasCapability(StreamCapabilities.HSYNC);
        if (out instanceof HdfsDataOutputStream hdfs) {
            // Readers go by the length that the name node gives, which a plain flush leaves as it was.
            hdfs.hsync(EnumSet.of(HdfsDataOutputStream.SyncFlag.UPDATE_LENGTH));
        } else if (growsInView) {
            out.hflush();
        } else {
            out.close();
        }
        open = growsInView ? out : null;
    }

    @Override
    public void end(RunRecord.State state, String problem) throws IOException {
        if (open != null) {
            open.close();
        }
    }
}
