package io.ringfire.internal.datasets.arrow;

import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.Storage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** What Hugging Face's {@code datasets} library writes beside its Arrow streams, and inside their schemas. */
final class HuggingFace {
    private HuggingFace() {}

    /** The splits of a saved {@code DatasetDict} or {@code Dataset}; empty for any other folder. */
    static Optional<Map<String, ArrowFiles>> splits(FileSystem fs, Path folder) {
        Optional<ForeignJson> dictionary = read(fs, folder, "dataset_dict.json");
        if (dictionary.isEmpty()) {
            return dataset(fs, folder).map(files -> Map.of(Splits.UNDIVIDED, files));
        }
        Map<String, ArrowFiles> splits = new HashMap<>();
        for (ForeignJson split : dictionary.get().get("splits").items()) {
            Path inner = child(folder, split);
            splits.put(
                    split.text(),
                    dataset(fs, inner)
                            .orElseThrow(() ->
                                    ArrowFormatException.damaged(inner + " has no state.json that lists its files")));
        }
        if (splits.isEmpty()) {
            throw ArrowFormatException.damaged("dataset_dict.json lists no splits");
        }
        return Optional.of(splits);
    }

    /** Only the listed files count: the library also leaves cached results of {@code map} in the folder. */
    private static Optional<ArrowFiles> dataset(FileSystem fs, Path folder) {
        return read(fs, folder, "state.json")
                .filter(state -> state.keys().contains("_data_files"))
                .map(state -> {
                    if (!state.get("_indices_data_files").items().isEmpty()) {
                        throw new ArrowFormatException(
                                "a file of row indices is not supported; save the data again after flatten_indices()");
                    }
                    List<FileStatus> files = state.get("_data_files").items().stream()
                            .map(file -> Storage.existing(fs, child(folder, file.get("filename"))))
                            .toList();
                    for (FileStatus file : files) {
                        if (file.isDirectory() || file.getLen() == 0) {
                            throw ArrowFormatException.damaged(file.getPath() + ", which state.json lists, is empty");
                        }
                    }
                    return new ArrowFiles(folder, files, classNamesInFolder(fs, folder));
                });
    }

    private static Path child(Path folder, ForeignJson name) {
        String text = name.text();
        if (text.isEmpty() || text.startsWith(".") || text.contains("/") || text.contains(":")) {
            throw ArrowFormatException.damaged(
                    "%s lists '%s', which is not a plain name".formatted(name.source(), text));
        }
        return new Path(folder, text);
    }

    private static Optional<ForeignJson> read(FileSystem fs, Path folder, String name) {
        return Storage.status(fs, new Path(folder, name))
                .map(file -> ForeignJson.parse(
                        file.getPath().toString(), Storage.readText(fs, file, ArrowLimits.MAX_METADATA_BYTES)));
    }

    static Map<String, List<String>> classNamesInFolder(FileSystem fs, Path folder) {
        return read(fs, folder, "dataset_info.json")
                .map(HuggingFace::classNames)
                .orElse(Map.of());
    }

    static Map<String, List<String>> classNamesInSchema(Map<String, String> metadata) {
        return classNames(
                ForeignJson.parse("the schema's 'huggingface' metadata", metadata.getOrDefault("huggingface", "{}"))
                        .get("info"));
    }

    private static Map<String, List<String>> classNames(ForeignJson info) {
        Map<String, List<String>> names = new HashMap<>();
        ForeignJson features = info.get("features");
        for (String column : features.keys()) {
            if (features.get(column).get("_type").is("ClassLabel")) {
                names.put(
                        column,
                        features.get(column).get("names").items().stream()
                                .map(ForeignJson::text)
                                .toList());
            }
        }
        return names;
    }
}
