package io.ringfire.spark;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.training.WeightSource;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A PyTorch {@code state_dict}, saved as safetensors, and the part of a network that it is for. Its tensors must be
 * exactly that part's. Immutable: each method returns a changed copy. Whatever the order of the calls, keys are first
 * renamed, then skipped, then put into a block.
 *
 * <pre>{@code
 * WeightFile resnet = WeightFile.at("hdfs:///resnet18.safetensors").skip("fc");
 * classifier.setInitialWeights(resnet.into("photo_tower"), resnet.into("drawing_tower"));
 * }</pre>
 */
public final class WeightFile implements Serializable {
    private static final long serialVersionUID = 1L;

    private record Document(List<WeightSource> files) {}

    private final WeightSource source;

    private WeightFile(WeightSource source) {
        this.source = source;
    }

    /** A file on any Hadoop file system, for the whole network. */
    public static WeightFile at(String path) {
        return new WeightFile(new WeightSource(path, List.of(), List.of(), ""));
    }

    /** Moves the keys at or under one name to another: {@code rename("module", "")} undoes {@code DataParallel}'s prefix. */
    public WeightFile rename(String from, String to) {
        return new WeightFile(new WeightSource(
                source.path(),
                Stream.concat(source.renames().stream(), Stream.of(new WeightSource.Rename(from, to)))
                        .toList(),
                source.skipped(),
                source.block()));
    }

    /** Leaves out the keys at or under these names. Where the network has them, they start fresh. */
    public WeightFile skip(String... names) {
        return new WeightFile(new WeightSource(
                source.path(),
                source.renames(),
                Stream.concat(source.skipped().stream(), Stream.of(names)).toList(),
                source.block()));
    }

    /** Makes it the file of one block, whose name its keys lack. */
    public WeightFile into(String block) {
        return new WeightFile(new WeightSource(source.path(), source.renames(), source.skipped(), block));
    }

    static List<WeightSource> sources(List<WeightFile> files) {
        return files.stream().map(file -> file.source).toList();
    }

    static String toJson(List<WeightFile> files) {
        return Json.write(new Document(sources(files)));
    }

    static List<WeightFile> fromJson(String json) {
        return Json.read(json, Document.class, "the initial weights").files().stream()
                .map(WeightFile::new)
                .toList();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof WeightFile file && source.equals(file.source);
    }

    @Override
    public int hashCode() {
        return source.hashCode();
    }

    @Override
    public String toString() {
        return source.toString();
    }
}
