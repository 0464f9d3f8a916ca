package io.ringfire.internal.datasets.arrow;

import io.ringfire.internal.datasets.Storage;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a part, for one thread. Each is a new list of the Java values that {@link ValueType} describes. It holds
 * one record batch and the dictionaries, on the heap.
 */
public final class ArrowRows implements Iterator<List<@Nullable Object>>, AutoCloseable {
    private final IpcFile file;
    private final ArrowPart part;

    /** The columns to give, by their index in the file. */
    private final List<Integer> wanted;

    private final Dictionaries dictionaries;
    private List<Values> columns = List.of();
    private long position;
    private int batch;
    private int rows;
    private int row;
    private boolean ended;

    private ArrowRows(IpcFile file, ArrowPart part, List<Integer> indices) {
        this.file = file;
        this.part = part;
        List<Encoding> all = file.schema().columns();
        if (!ArrowTable.fields(file, part.ignored()).equals(part.schema().columns())) {
            throw new ArrowFormatException("its columns have changed since it was listed; read it again");
        }
        List<Integer> kept = IntStream.range(0, all.size())
                .filter(i -> !part.ignored().contains(all.get(i).column()))
                .boxed()
                .toList();
        wanted = indices.stream().map(kept::get).toList();
        dictionaries = new Dictionaries(wanted.stream().map(all::get).toList());
        position = file.firstMessage();
        batch = part.firstBatch() - 1;
        Footer footer = file.footer();
        for (int i = 0; footer != null && i < footer.dictionariesLength(); i++) {
            dictionaries.read(file, file.frame(footer.dictionaries(i), MessageHeader.DictionaryBatch));
        }
    }

    static ArrowRows open(Configuration conf, ArrowPart part, List<Integer> indices) {
        return ArrowFormatException.at(part.file()::toString, () -> {
            long length =
                    Storage.existing(Storage.of(conf, part.file()), part.file()).getLen();
            if (length != part.fileBytes()) {
                throw new ArrowFormatException("it has changed from %s to %s bytes since it was listed; read it again"
                        .formatted(part.fileBytes(), length));
            }
            IpcFile file = new IpcFile(conf, part.file(), length);
            try {
                return new ArrowRows(file, part, indices);
            } catch (RuntimeException e) {
                try (file) {
                    throw e;
                }
            }
        });
    }

    /** The file, record batch and row (both from 0) that {@link #next} gave last, for messages. */
    public String place() {
        return "%s, record batch %s, row %s".formatted(part.file(), batch, row - 1);
    }

    @Override
    public boolean hasNext() {
        while (row == rows && !ended) {
            ended = !ArrowFormatException.at(() -> part.file() + ", record batch " + batch, this::loadBatch);
        }
        return row < rows;
    }

    @Override
    public List<@Nullable Object> next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        int index = row++;
        return ArrowFormatException.at(this::place, () -> Values.row(columns, index, new Values.Budget()));
    }

    private boolean loadBatch() {
        columns = List.of();
        batch++;
        IpcFile.Frame frame = nextBatch();
        if (frame == null) {
            return false;
        }
        RecordBatch header = (RecordBatch)
                ArrowFormatException.present("a record batch", frame.message().header(new RecordBatch()));
        BatchLoader loader = new BatchLoader(file, frame, header, dictionaries);
        Map<Integer, Values> loaded = loader.load(file.schema().columns(), Set.copyOf(wanted));
        columns = wanted.stream().map(loaded::get).toList();
        rows = loader.rows();
        row = 0;
        return true;
    }

    private IpcFile.@Nullable Frame nextBatch() {
        Footer footer = file.footer();
        if (footer != null) {
            return batch < part.endBatch() ? file.frame(footer.recordBatches(batch), MessageHeader.RecordBatch) : null;
        }
        for (IpcFile.Frame frame = file.frame(position); frame != null; frame = file.frame(position)) {
            position = frame.end();
            switch (frame.message().headerType()) {
                case MessageHeader.RecordBatch -> {
                    return frame;
                }
                case MessageHeader.DictionaryBatch -> dictionaries.read(file, frame);
                default ->
                    throw ArrowFormatException.damaged(
                            "it has a message of type " + frame.message().headerType() + " among its batches");
            }
        }
        return null;
    }

    @Override
    public void close() {
        columns = List.of();
        rows = row;
        ended = true;
        file.close();
    }
}
