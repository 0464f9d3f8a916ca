package io.ringfire.internal.training;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.graph.Node;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A safetensors file, and how its keys become a network's names.
 *
 * @param skipped names, after renaming, that are neither taken from the file nor needed of it
 * @param block the part of the network that the file is for; empty for all of it
 */
public record WeightSource(String path, List<Rename> renames, List<String> skipped, String block)
        implements Serializable {
    /** Either name may be empty, which all keys lie under. */
    public record Rename(String from, String to) implements Serializable {
        String apply(String key) {
            if (!isUnder(key, from)) {
                return key;
            }
            return join(to, from.isEmpty() ? key : key.substring(Math.min(key.length(), from.length() + 1)));
        }
    }

    public WeightSource {
        renames = List.copyOf(renames);
        skipped = List.copyOf(skipped);
    }

    /** The file's tensors under the network's names. A name that matches nothing is a slip, and is refused. */
    <T> Map<String, T> place(Map<String, T> file, Set<String> network) {
        Map<String, T> tensors = file;
        for (Rename rename : renames) {
            require(
                    tensors.keySet().stream().anyMatch(key -> isUnder(key, rename.from())),
                    "cannot rename '%s': no key of %s lies at or under it; they start with %s",
                    rename.from(),
                    path,
                    firstParts(tensors.keySet()));
            Map<String, T> renamed = new LinkedHashMap<>();
            tensors.forEach((key, tensor) -> require(
                    renamed.put(rename.apply(key), tensor) == null,
                    "renaming '%s' gives two tensors of %s the name %s",
                    rename.from(),
                    path,
                    rename.apply(key)));
            tensors = renamed;
        }
        require(
                network.stream().anyMatch(name -> isUnder(name, block)),
                "cannot load %s into '%s': the network has no weights under that name; they start with %s",
                path,
                block,
                firstParts(network));
        Map<String, T> placed = new LinkedHashMap<>();
        tensors.forEach((key, tensor) -> placed.put(join(block, key), tensor));
        for (String name : skipped) {
            require(
                    !name.isEmpty()
                            && Stream.concat(placed.keySet().stream(), network.stream())
                                    .anyMatch(key -> isUnder(key, join(block, name))),
                    "cannot skip '%s': neither %s nor the network has a tensor at or under it",
                    name,
                    path);
        }
        placed.keySet().removeIf(name -> !covers(name));
        return placed;
    }

    /** Whether the file must hold one of the network's tensors. */
    boolean covers(String name) {
        return isUnder(name, block) && skipped.stream().noneMatch(skip -> isUnder(name, join(block, skip)));
    }

    private static boolean isUnder(String name, String prefix) {
        return prefix.isEmpty() || Node.isUnder(name, prefix);
    }

    private static String join(String prefix, String rest) {
        return prefix.isEmpty() || rest.isEmpty() ? prefix + rest : prefix + "." + rest;
    }

    private static List<String> firstParts(Set<String> names) {
        return names.stream()
                .map(name -> name.split("\\.", 2)[0])
                .distinct()
                .limit(8)
                .toList();
    }

    @Override
    public String toString() {
        return path
                + renames.stream()
                        .map(rename -> ", '" + rename.from() + "' as '" + rename.to() + "'")
                        .collect(Collectors.joining())
                + (skipped.isEmpty() ? "" : ", without " + skipped)
                + (block.isEmpty() ? "" : ", into " + block);
    }
}
