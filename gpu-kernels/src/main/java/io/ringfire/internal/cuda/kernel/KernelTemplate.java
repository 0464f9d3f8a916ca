package io.ringfire.internal.cuda.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.common.Sha256;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Slice;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A CUDA source template whose placeholders are being filled in. */
final class KernelTemplate {
    private static final Pattern HOLE = Pattern.compile("( *)\\$\\{(\\w+)}");
    private static final Map<String, String> RESOURCES = new ConcurrentHashMap<>();

    /** Below this, an index and a block's overshoot together still fit 32 bits. */
    private static final long NARROW_INDEX_LIMIT = 1L << 31;

    private final String template;
    private final Map<String, String> holes = new HashMap<>();
    private final Map<String, Long> constants = new LinkedHashMap<>();
    private final Map<String, Slice> operands = new LinkedHashMap<>();
    private final Map<String, Long> numbers = new LinkedHashMap<>();
    private final DataType arithmetic;
    private long largestIndex;

    KernelTemplate(String template, DataType arithmetic) {
        this.template = template;
        this.arithmetic = arithmetic;
    }

    static String resource(String name) {
        return RESOURCES.computeIfAbsent(name, unused -> {
            try (InputStream in = requireNonNull(KernelTemplate.class.getResourceAsStream(name), name)) {
                return new String(in.readAllBytes(), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    static String typeName(DataType type) {
        return switch (type) {
            case U8 -> "u8";
            case I32 -> "int";
            case I64 -> "long long";
            case BF16 -> "bf16";
            case F32 -> "float";
            case F64 -> "double";
            case F16 -> throw new IllegalArgumentException("fp16 is only read, from weight files");
        };
    }

    KernelTemplate fill(String hole, String text) {
        holes.put(hole, text);
        return this;
    }

    /** For the template's {@code #if}. */
    KernelTemplate fill(String hole, boolean condition) {
        return fill(hole, condition ? "1" : "0");
    }

    KernelTemplate constant(String name, long value) {
        constants.put(name, value);
        return reaches(value);
    }

    KernelTemplate constant(String name, boolean value) {
        return constant(name, value ? 1 : 0);
    }

    /** Unlike a constant it is passed at the launch, so steps that differ only in it share a kernel. */
    KernelTemplate number(String name, long value) {
        numbers.put(name, value);
        return this;
    }

    /** Says that the kernel counts up to that. */
    KernelTemplate reaches(long index) {
        largestIndex = Math.max(largestIndex, index);
        return this;
    }

    KernelTemplate domain(Domain domain) {
        return constant("N", domain.n())
                .constant("H", domain.h())
                .constant("W", domain.w())
                .constant("C", domain.c())
                .reaches(domain.points());
    }

    KernelTemplate operand(String name, Slice slice) {
        operands.put(name, slice);
        return reaches(slice.elements());
    }

    /** The name of the argument that holds a slice. */
    String operand(Slice slice) {
        String name = operands.entrySet().stream()
                .filter(operand -> operand.getValue().equals(slice))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse("a" + operands.size());
        operand(name, slice);
        return name;
    }

    KernelLaunch launch(long blocks, int threads) {
        if (blocks > Integer.MAX_VALUE) {
            throw new BadInputException(
                    "a step needs " + blocks + " blocks, more than CUDA can launch; lower the batch size");
        }
        fill("threads", Integer.toString(threads));
        fill(
                "operands",
                operands.entrySet().stream()
                                .map(operand -> "\n    const Operand<"
                                        + typeName(operand.getValue().type()) + ", "
                                        + operand.getValue().elements() + "> " + operand.getKey())
                                .collect(joining(","))
                        + numbers.keySet().stream()
                                .map(name -> ",\n    const long long " + name)
                                .collect(joining()));
        fill(
                "constants",
                "typedef " + typeName(arithmetic) + " real;\n"
                        + "typedef " + (largestIndex < NARROW_INDEX_LIMIT ? "unsigned" : "unsigned long long")
                        + " Index;\n"
                        + constants.entrySet().stream()
                                .map(constant -> constant.getKey() + " = " + constant.getValue())
                                .collect(joining(", ", "constexpr Index ", ";")));
        String name = template + "_" + digest(blocks + fill("name", template).render());
        return new KernelLaunch(
                new Kernel(name, fill("name", name).render(), (int) blocks, threads),
                List.copyOf(operands.values()),
                List.copyOf(numbers.values()));
    }

    private String render() {
        return HOLE.matcher(resource(template + ".cu")).replaceAll(hole -> {
            String indent = hole.group(1);
            String text = requireNonNull(holes.get(hole.group(2)), hole.group(2));
            return Matcher.quoteReplacement(indent + text.replace("\n", "\n" + indent));
        });
    }

    private static String digest(String text) {
        return HexFormat.of().formatHex(Sha256.create().digest(text.getBytes(UTF_8)), 0, 12);
    }
}
