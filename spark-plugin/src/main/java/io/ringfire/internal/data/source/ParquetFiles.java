package io.ringfire.internal.data.source;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.datasets.Utf8LocalFileSystem;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * One split of some Parquet files, read by Spark, with the class names that Hugging Face left in them. A column that Spark
 * cannot read becomes {@link FrameColumns#unreadable}, so that it fails only a run that needs it.
 */
public final class ParquetFiles {
    /** Where Spark keeps its own schema, with ML vectors and column metadata. */
    private static final String SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata";

    /** The footer's length and the closing mark. */
    private static final int TAIL_BYTES = 8;

    private static final Map<CompressionCodecName, String> UNREADABLE_CODECS =
            Map.of(CompressionCodecName.BROTLI, "Brotli", CompressionCodecName.LZO, "LZO");

    private final ParquetToSparkSchemaConverter converter;
    private final Map<String, List<String>> classNames;
    private final Map<String, String> unreadable = new LinkedHashMap<>();
    private final Map<String, Map.Entry<DataType, Path>> firstSeen = new HashMap<>();

    private ParquetFiles(SparkSession spark, ArrowFiles files) {
        converter = new ParquetToSparkSchemaConverter(spark.sessionState().conf());
        classNames = new HashMap<>(files.classNames());
    }

    /** With each row's {@link FrameColumns#POSITION}, counting through the files in order of name. */
    public static Dataset<Row> read(SparkSession spark, ArrowFiles files) {
        Configuration conf = SparkInternals.hadoop(spark).value();
        Utf8LocalFileSystem.settings().forEach(conf::set);
        ParquetFiles table = new ParquetFiles(spark, files);
        // Every footer is read here. Spark would find a damaged file only in a task, and not call it bad input.
        Map<StructType, List<FileStatus>> bySchema = files.files().stream()
                .collect(Collectors.groupingBy(
                        file -> table.schemaOf(file.getPath(), footer(conf, file)),
                        LinkedHashMap::new,
                        Collectors.toList()));
        Dataset<Row> frame = Positions.add(bySchema.entrySet().stream()
                .map(alike -> SparkReaders.of(spark, files)
                        .schema(DataTypes.createStructType(
                                Arrays.stream(alike.getKey().fields())
                                        .filter(field -> !table.unreadable.containsKey(field.name()))
                                        .toList()))
                        .parquet(SparkReaders.escaped(alike.getValue()))
                        .select(
                                functions.col("*"),
                                functions.col("_metadata.file_path").as(Positions.PART),
                                functions.col("_metadata.row_index").as(Positions.INDEX)))
                // The union widens numbers, and gives nulls where a file lacks a column.
                .reduce((first, second) -> first.unionByName(second, true))
                .orElseThrow());
        for (String column : frame.columns()) {
            List<String> names = table.classNames.get(column);
            frame = names == null ? frame : frame.withMetadata(column, LabelCodec.metadata(names));
        }
        return frame.select(Stream.concat(
                        Stream.of(functions.col("*")),
                        table.unreadable.entrySet().stream()
                                .map(column -> FrameColumns.unreadable(column.getKey(), column.getValue())))
                .toArray(Column[]::new));
    }

    private StructType schemaOf(Path file, ParquetMetadata footer) {
        Map<String, String> metadata = footer.getFileMetaData().getKeyValueMetaData();
        ArrowFiles.classNamesIn(file, metadata)
                .forEach((column, names) -> require(
                        classNames.computeIfAbsent(column, unused -> names).equals(names),
                        "%s has other class names for '%s' than the files beside it; read them apart",
                        file,
                        column));
        footer.getBlocks().stream()
                .flatMap(block -> block.getColumns().stream())
                .filter(chunk -> UNREADABLE_CODECS.containsKey(chunk.getCodec()))
                .forEach(chunk -> unreadable.putIfAbsent(
                        chunk.getPath().toArray()[0],
                        "of %s is compressed with %s, which Spark cannot read; save the file with Snappy, Zstandard or gzip"
                                .formatted(file, UNREADABLE_CODECS.get(chunk.getCodec()))));
        String sparks = metadata.get(SPARK_SCHEMA);
        StructType schema = sparks != null
                ? (StructType) DataType.fromJson(sparks)
                : DataTypes.createStructType(footer.getFileMetaData().getSchema().getFields().stream()
                        .flatMap(column -> convert(file, column).stream())
                        .toList());
        for (StructField field : schema.fields()) {
            Map.Entry<DataType, Path> first =
                    firstSeen.computeIfAbsent(field.name(), unused -> Map.entry(field.dataType(), file));
            if (!canWiden(first.getKey(), field.dataType())) {
                unreadable.putIfAbsent(
                        field.name(),
                        "is %s in %s, but %s in %s; save them with one type"
                                .formatted(
                                        first.getKey().simpleString(),
                                        first.getValue(),
                                        field.dataType().simpleString(),
                                        file));
            }
        }
        return schema;
    }

    private Optional<StructField> convert(Path file, Type column) {
        MessageType alone = new MessageType("table", column);
        // Spark would refuse float16 by its number of bytes, and not by its name.
        if (alone.getColumns().stream()
                .map(ColumnDescriptor::getPrimitiveType)
                .anyMatch(leaf -> leaf.getTypeLength() == 2
                        && !(leaf.getLogicalTypeAnnotation()
                                instanceof LogicalTypeAnnotation.DecimalLogicalTypeAnnotation)
                        && leaf.getPrimitiveTypeName() == PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY)) {
            unreadable.putIfAbsent(
                    column.getName(), "of " + file + " holds float16, which Spark cannot read; save it as float32");
            return Optional.empty();
        }
        try {
            return Optional.of(converter.convert(alone).fields()[0]);
        } catch (Exception e) {
            // Scala throws the checked AnalysisException undeclared.
            unreadable.putIfAbsent(
                    column.getName(),
                    "of %s has a type that Spark cannot read, %s; save it as a number"
                            .formatted(file, column.toString().replaceAll("\\s+", " ")));
            return Optional.empty();
        }
    }

    private static boolean canWiden(DataType one, DataType other) {
        if (one instanceof ArrayType first && other instanceof ArrayType second) {
            return canWiden(first.elementType(), second.elementType());
        }
        return one.catalogString().equals(other.catalogString())
                || (one instanceof NumericType && other instanceof NumericType);
    }

    private static ParquetMetadata footer(Configuration conf, FileStatus file) {
        try (ParquetFileReader reader = ParquetFileReader.open(HadoopInputFile.fromStatus(file, conf))) {
            return reader.getFooter();
        } catch (IOException | RuntimeException e) {
            unknownType(conf, file).ifPresent(column -> {
                throw new BadInputException(
                        "the column '%s' of %s has a type such as float16, for which this Spark cannot open the file; save it as float32, or leave it out"
                                .formatted(column, file.getPath()),
                        e);
            });
            throw new BadInputException(
                    "cannot read " + file.getPath() + " as Parquet ("
                            + String.valueOf(e.getMessage()).lines().findFirst().orElse("")
                            + "); restore it, or move it away",
                    e);
        }
    }

    /** A column whose logical type is newer than Spark's Parquet library, which then fails on the whole footer. */
    private static Optional<String> unknownType(Configuration conf, FileStatus file) {
        try (SeekableInputStream in = HadoopInputFile.fromStatus(file, conf).newStream()) {
            in.seek(file.getLen() - TAIL_BYTES);
            in.seek(file.getLen() - TAIL_BYTES - BytesUtils.readIntLittleEndian(in));
            return Util.readFileMetaData(in, true).getSchema().stream()
                    .filter(column ->
                            column.isSetLogicalType() && column.getLogicalType().getSetField() == null)
                    .map(SchemaElement::getName)
                    .findFirst();
        } catch (IOException | RuntimeException damaged) {
            return Optional.empty();
        }
    }
}
