package io.ringfire.internal.datasets.arrow;

import io.ringfire.internal.datasets.arrow.Encoding.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.arrow.flatbuf.DictionaryBatch;
import org.jspecify.annotations.Nullable;

/** The current dictionaries of the columns being read. */
final class Dictionaries {
    private final Map<Long, Dictionary> byId = new HashMap<>();
    private long bytes;

    private static final class Dictionary {
        final Encoding encoding;

        /** The first batch and its deltas, by the index of their first value. */
        final TreeMap<Long, Values> pieces = new TreeMap<>();

        long length;
        long bytes;

        Dictionary(Encoding encoding) {
            this.encoding = encoding;
        }
    }

    Dictionaries(List<Encoding> columns) {
        columns.stream()
                .flatMap(Encoding::tree)
                .filter(field -> field.kind() == Kind.DICTIONARY)
                .forEach(field -> {
                    Dictionary shared = byId.computeIfAbsent(
                            field.parameter(),
                            id -> new Dictionary(field.children().get(1)));
                    // Equal types also rule out a dictionary that contains itself.
                    if (!shared.encoding.type().equals(field.type())) {
                        throw ArrowFormatException.damaged("columns '%s' and '%s' share a dictionary but not a type"
                                .formatted(shared.encoding.column(), field.column()));
                    }
                });
    }

    void read(IpcFile file, IpcFile.Frame frame) {
        DictionaryBatch batch = (DictionaryBatch)
                ArrowFormatException.present("a dictionary", frame.message().header(new DictionaryBatch()));
        Dictionary dictionary = byId.get(batch.id());
        if (dictionary == null) {
            return;
        }
        if (!batch.isDelta()) {
            if (file.footer() != null && !dictionary.pieces.isEmpty()) {
                throw ArrowFormatException.damaged(
                        "column '" + dictionary.encoding.column() + "' has two dictionaries");
            }
            bytes -= dictionary.bytes;
            dictionary.pieces.clear();
            dictionary.length = 0;
            dictionary.bytes = 0;
        } else if (dictionary.encoding.tree().anyMatch(field -> field.kind() == Kind.DICTIONARY)) {
            throw new ArrowFormatException("column '" + dictionary.encoding.column()
                    + "' has a delta of a nested dictionary, which is not supported; write it without deltas");
        }
        BatchLoader loader =
                new BatchLoader(file, frame, ArrowFormatException.present("a dictionary's values", batch.data()), this);
        dictionary.pieces.put(
                dictionary.length,
                loader.load(List.of(dictionary.encoding), Set.of(0)).get(0));
        dictionary.length += loader.rows();
        dictionary.bytes += loader.bytes();
        bytes += loader.bytes();
        ArrowFormatException.limited("the dictionaries' length", bytes, ArrowLimits.MAX_BATCH_BYTES);
    }

    @Nullable
    Object get(Encoding field, long index, Values.Budget budget) {
        Dictionary dictionary = Objects.requireNonNull(byId.get(field.parameter()));
        if (index < 0 || index >= dictionary.length) {
            throw ArrowFormatException.damaged("column '%s' has index %s into a dictionary of %s values"
                    .formatted(field.column(), index, dictionary.length));
        }
        Map.Entry<Long, Values> piece = dictionary.pieces.floorEntry(index);
        return piece.getValue().get((int) (index - piece.getKey()), budget);
    }
}
