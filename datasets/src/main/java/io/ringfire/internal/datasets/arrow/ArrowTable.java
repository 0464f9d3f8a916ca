package io.ringfire.internal.datasets.arrow;

import io.ringfire.internal.datasets.DataException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.arrow.flatbuf.Block;
import org.apache.arrow.flatbuf.Footer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Arrow files with one schema. Opening reads each file's schema and footer, and no rows. */
public final class ArrowTable {
    private final TableSchema schema;
    private final Set<String> ignored;
    private final List<Member> members;

    /** A file, and the length of each record batch; none for a stream. */
    private record Member(FileStatus file, TableSchema schema, Optional<List<Long>> batches) {}

    private ArrowTable(TableSchema schema, Set<String> ignored, List<Member> members) {
        this.schema = schema;
        this.ignored = ignored;
        this.members = members;
    }

    /**
     * Files of no bytes are passed over. Files may encode a column differently, but must agree on its type.
     *
     * @param ignoredColumns columns to leave out, which may then be of a type that is not supported
     */
    public static ArrowTable open(Configuration conf, ArrowFiles files, Set<String> ignoredColumns) {
        List<Member> members = new ArrayList<>();
        for (FileStatus file : files.files()) {
            if (file.getLen() > 0) {
                Member member = ArrowFormatException.at(
                        file.getPath()::toString, () -> inspect(conf, file, files, ignoredColumns));
                Member first = members.isEmpty() ? member : members.get(0);
                if (!member.schema().equals(first.schema())) {
                    throw new DataException("%s has %s but %s has %s; read them apart, or write them with one schema"
                            .formatted(
                                    file.getPath(),
                                    difference(member.schema(), first.schema()),
                                    first.file().getPath(),
                                    difference(first.schema(), member.schema())));
                }
                members.add(new Member(file, first.schema(), member.batches()));
            }
        }
        if (members.isEmpty()) {
            throw new DataException(files.source() + " holds no Arrow data, not even a schema; check the path");
        }
        return new ArrowTable(members.get(0).schema(), Set.copyOf(ignoredColumns), members);
    }

    private static Member inspect(Configuration conf, FileStatus status, ArrowFiles files, Set<String> ignored) {
        try (IpcFile file = new IpcFile(conf, status.getPath(), status.getLen())) {
            List<ValueType.Field> fields = fields(file, ignored);
            Map<String, List<String>> classNames =
                    HuggingFace.classNamesInSchema(file.schema().metadata());
            classNames.putAll(files.classNames());
            classNames
                    .keySet()
                    .retainAll(fields.stream().map(ValueType.Field::name).collect(Collectors.toSet()));
            return new Member(
                    status,
                    new TableSchema(fields, classNames),
                    Optional.ofNullable(file.footer()).map(footer -> batchLengths(footer, status.getLen())));
        }
    }

    private static List<Long> batchLengths(Footer footer, long fileBytes) {
        List<Long> lengths = new ArrayList<>();
        Set<Long> offsets = new HashSet<>();
        for (int i = 0; i < footer.recordBatchesLength(); i++) {
            Block block = footer.recordBatches(i);
            if (!offsets.add(block.offset())) {
                throw ArrowFormatException.damaged("the footer lists the batch at byte " + block.offset() + " twice");
            }
            lengths.add(ArrowFormatException.within(
                    "a record batch's length", block.bodyLength() + block.metaDataLength(), fileBytes));
        }
        return lengths;
    }

    static List<ValueType.Field> fields(IpcFile file, Set<String> ignored) {
        List<Encoding> kept = file.schema().columns().stream()
                .filter(column -> !ignored.contains(column.column()))
                .toList();
        kept.stream().flatMap(Encoding::tree).forEach(field -> {
            if (field.unsupported() != null) {
                throw new ArrowFormatException(
                        "column '%s' has the type %s, which is not supported; cast it, or leave it out"
                                .formatted(field.column(), field.unsupported()));
            }
        });
        return kept.stream()
                .map(column -> new ValueType.Field(column.column(), column.type()))
                .toList();
    }

    private static String difference(TableSchema one, TableSchema other) {
        if (!one.names().equals(other.names())) {
            return "the columns " + one.names();
        }
        for (int i = 0; i < one.columns().size(); i++) {
            ValueType.Field column = one.columns().get(i);
            if (!column.equals(other.columns().get(i))) {
                return "column '" + column.name() + "' of type " + column.type();
            }
        }
        return "the class names " + new TreeMap<>(one.classNames());
    }

    public TableSchema schema() {
        return schema;
    }

    /** Parts in row order. One is cut off once it has targetBytes; a record batch or a stream is never cut. */
    public List<ArrowPart> parts(long targetBytes) {
        List<ArrowPart> parts = new ArrayList<>();
        for (Member member : members) {
            Path path = member.file().getPath();
            long length = member.file().getLen();
            if (member.batches().isEmpty()) {
                parts.add(new ArrowPart(path, length, 0, Integer.MAX_VALUE, length, schema, ignored));
                continue;
            }
            List<Long> batches = member.batches().get();
            int first = 0;
            long bytes = 0;
            for (int end = 1; end <= batches.size(); end++) {
                bytes += batches.get(end - 1);
                if (bytes >= targetBytes || end == batches.size()) {
                    parts.add(new ArrowPart(path, length, first, end, bytes, schema, ignored));
                    first = end;
                    bytes = 0;
                }
            }
        }
        return parts;
    }
}
