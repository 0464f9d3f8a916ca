package io.ringfire.internal.cli;

import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FolderWriter;
import io.ringfire.internal.data.ImageSteps;
import io.ringfire.internal.data.RowSet;
import io.ringfire.internal.datasets.Manifest;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "convert", description = "Writes data as a Ringfire folder, which train then reads in place.")
final class ConvertCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "SOURCE", description = "Anything that train's --data takes.")
    private String source = "";

    @Parameters(index = "1", paramLabel = "TARGET", description = "A folder that is empty or does not exist.")
    private String target = "";

    @Mixin
    private LabelledData reading = new LabelledData();

    @Mixin
    private SparkOptions sparkOptions = new SparkOptions();

    @Override
    public Integer call() {
        SparkConf conf = sparkOptions.conf(1);
        Configuration hadoop = SparkInternals.hadoop(conf);
        Folder folder = Folder.at(hadoop, target);
        FolderWriter.requireFree(folder);
        Map<String, SourceSplit> sources = SourceFinder.data(source, hadoop);
        sources.replaceAll((name, split) -> split.asOptional());
        ImageSteps steps = reading.imageSteps(null);
        Optional<Map<String, RowSet>> packed = reading.withoutSpark(sources, steps);
        return Console.result(SparkOptions.withSession(conf, spark -> {
            Map<String, RowSet> splits =
                    packed.orElseGet(() -> reading.read(spark, sources, steps, null, null, Optional.empty()));
            SourceSplit.sayNotes(sources.values());
            return summary(folder, FolderWriter.write(spark, splits, folder).manifest(), splits);
        }));
    }

    private Map<String, Object> summary(Folder folder, Manifest manifest, Map<String, RowSet> splits) {
        Map<String, Long> rows = new LinkedHashMap<>();
        manifest.splits().forEach((name, split) -> rows.put(name, split.rows()));
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("folder", folder.toString());
        fields.put("rows", rows.values().stream().mapToLong(Long::longValue).sum());
        fields.put("splits", rows);
        fields.put("classes", manifest.classNames().size());
        reading.report(splits, fields);
        return fields;
    }
}
