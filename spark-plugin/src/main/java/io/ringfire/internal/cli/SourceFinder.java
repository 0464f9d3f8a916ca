package io.ringfire.internal.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ringfire.internal.access.Internals;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.data.ChunkedRows;
import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.data.source.DataLocation;
import io.ringfire.internal.datasets.ChunkedData;
import io.ringfire.internal.datasets.Cifar;
import io.ringfire.internal.datasets.CifarDownload;
import io.ringfire.internal.datasets.GeneratedImages;
import io.ringfire.internal.datasets.RingfireFolder;
import io.ringfire.internal.datasets.Split;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import io.ringfire.internal.datasets.image.ImageFolder;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.nn.Networks;
import java.net.URI;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** Finds the data and the networks that flags name. */
final class SourceFinder {

    private SourceFinder() {}

    /** Each split of the data, with any "train" first; with no name, of the generated images. */
    static Map<String, SourceSplit> data(@Nullable String name, Configuration hadoop) {
        if (name == null) {
            return splits(null, GeneratedImages.open());
        }
        Optional<CifarDownload.Archive> archive = CifarDownload.Archive.named(name);
        Path path = Folder.at(hadoop, archive.map(SourceFinder::download).orElse(name))
                .path();
        DataLocation location = DataLocation.of(hadoop, path);
        return switch (location.format()) {
            case FOLDER -> {
                RingfireFolder folder = RingfireFolder.open(hadoop, path);
                yield splits(
                        folder.manifest().splits().keySet(),
                        split -> new SourceSplit(location, split, FolderSplit.of(folder, split), null, false));
            }
            case CIFAR -> splits(location, Cifar.open(hadoop, path));
            case IMAGE ->
                splits(
                        ImageFolder.list(requireNonNull(location.tree()))
                                .byName()
                                .keySet(),
                        split -> new SourceSplit(location, split, null, null, false));
            case ARROW, PARQUET, CSV, JSON_LINES -> {
                Map<String, ArrowFiles> tables = location.tables().byName();
                boolean ours = location.format() == DataLocation.Format.ARROW;
                yield splits(
                        tables.keySet(),
                        split -> new SourceSplit(location, split, null, ours ? null : tables.get(split), false));
            }
        };
    }

    /** The split of that name, or the only one. */
    static SourceSplit only(Map<String, SourceSplit> splits, String preferred, String source) {
        SourceSplit rows = splits.size() == 1 ? splits.values().iterator().next() : splits.get(preferred);
        if (rows == null) {
            throw new BadInputException(
                    source + " has no split '" + preferred + "'; its splits are " + splits.keySet());
        }
        return rows;
    }

    private static Map<String, SourceSplit> splits(@Nullable DataLocation location, ChunkedData data) {
        return splits(
                data.splits().keySet(),
                split -> new SourceSplit(location, split, new ChunkedRows(data, split), null, false));
    }

    private static Map<String, SourceSplit> splits(Set<String> names, Function<String, SourceSplit> source) {
        Map<String, SourceSplit> splits = new LinkedHashMap<>();
        names.stream()
                .sorted(Comparator.comparing(name -> !name.equals(Split.TRAIN)))
                .forEach(name -> splits.put(name.equals(Splits.UNDIVIDED) ? Split.TRAIN : name, source.apply(name)));
        return splits;
    }

    private static String download(CifarDownload.Archive archive) {
        java.nio.file.Path cache = variable("RINGFIRE_CACHE")
                .map(java.nio.file.Path::of)
                .orElseGet(() -> java.nio.file.Path.of(
                        variable("XDG_CACHE_HOME").orElse(System.getProperty("user.home") + "/.cache"), "ringfire"));
        URI base = variable("RINGFIRE_CIFAR_URL").map(SourceFinder::url).orElse(CifarDownload.OFFICIAL_URL);
        CifarDownload download = new CifarDownload(cache, base);
        if (!download.isCached(archive)) {
            Console.say("Downloading " + archive.file() + " from " + base + " into " + cache);
        }
        try {
            return "file:"
                    + download.fetch(
                                    archive,
                                    (bytes, total) -> Console.progress(
                                            total > 0 ? (double) bytes / total : 0,
                                            () -> (bytes >> 20) + (total > 0 ? " of " + (total >> 20) : "") + " MiB"))
                            .toAbsolutePath();
        } finally {
            Console.endProgress();
        }
    }

    private static URI url(String text) {
        try {
            return URI.create(text.endsWith("/") ? text : text + "/");
        } catch (IllegalArgumentException e) {
            throw new BadInputException("RINGFIRE_CIFAR_URL is not a URL: " + e.getMessage(), e);
        }
    }

    private static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
    }

    /** A network of the zoo, or one in a JSON file, which may be a model's {@code model.json}. */
    static Graph network(String name, Configuration hadoop) {
        if (!name.toLowerCase(Locale.ROOT).endsWith(".json")) {
            return Internals.graph(Networks.named(name));
        }
        Folder file = Folder.at(hadoop, name);
        String text = file.parent().readText(file.path().getName());
        ObjectNode tree = Json.parse(text, name);
        return tree.has("network") ? ModelSpec.fromJson(text, name).graph() : GraphJson.read(tree, name);
    }
}
