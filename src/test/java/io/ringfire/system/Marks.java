package io.ringfire.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.nn.Networks;
import io.ringfire.spark.NetworkClassifier;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Tiny data whose class is plain to see: pictures with a bright mark, and a table whose column a gives the label away. */
final class Marks {
    private Marks() {}

    /** 8 x 8 of noise, with four bright pixels whose place gives the class. */
    static BufferedImage picture(int kind, int index) {
        Random random = new Random(1000L * kind + index);
        BufferedImage image = new BufferedImage(8, 8, BufferedImage.TYPE_INT_RGB);
        for (int i = 0; i < 64; i++) {
            image.setRGB(i % 8, i / 8, 0x010101 * (i / 4 == kind ? 200 : 20) + (random.nextInt() & 0x1f1f1f));
        }
        return image;
    }

    static byte[] encode(BufferedImage image, String format) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            assertThat(ImageIO.write(image, format, bytes)).isTrue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /** Eight PNG files in a folder for each class. A null leaves that class out. */
    static Path tree(Path root, String... classes) throws IOException {
        return encodedTree(root, "png", image -> encode(image, "png"), classes);
    }

    static Path encodedTree(Path root, String extension, Function<BufferedImage, byte[]> encoder, String... classes)
            throws IOException {
        for (int kind = 0; kind < classes.length; kind++) {
            for (int index = 0; index < 8 && classes[kind] != null; index++) {
                // Through a URI, so that accents work in any locale.
                Path folder = Files.createDirectories(
                        Path.of(URI.create("file://" + root + "/" + URLEncoder.encode(classes[kind], UTF_8))));
                Files.write(folder.resolve(index + "." + extension), encoder.apply(picture(kind, index)));
            }
        }
        return root;
    }

    /** One new picture of each class, in the columns image and label, where the label is the class's number. */
    static Dataset<Row> pictures(SparkSession spark, int classes) {
        return spark.createDataFrame(
                IntStream.range(0, classes)
                        .mapToObj(kind -> RowFactory.create(encode(picture(kind, 99), "png"), kind))
                        .toList(),
                StructType.fromDDL("image binary, label int"));
    }

    /** 64 rows of a, b and label. */
    static Dataset<Row> table(SparkSession spark) {
        return spark.range(0, 64, 1, 1)
                .selectExpr(
                        "round(4 * (id % 2) - 2 + sin(id) / 2, 3) as a",
                        "round(100 + 10 * cos(3 * id), 3) as b", "int(id % 2) as label");
    }

    static NetworkClassifier classifier(String features) {
        return new NetworkClassifier()
                .setNetwork(Networks.mlp(32))
                .setFeaturesCol(features)
                .setMaxIter(8)
                .setBatchSize(8)
                .setLearningRate(0.03)
                .setDevice("cpu");
    }
}
