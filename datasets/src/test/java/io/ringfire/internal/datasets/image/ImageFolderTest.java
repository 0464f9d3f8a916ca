package io.ringfire.internal.datasets.image;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.datasets.FileTree;
import io.ringfire.internal.datasets.Samples;
import io.ringfire.internal.datasets.Splits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImageFolderTest {
    private static Splits<ImageFolder> list(Path root, String... files) throws IOException {
        for (String file : files) {
            Files.createDirectories(root.resolve(file).getParent());
            Files.writeString(root.resolve(file), file);
        }
        return ImageFolder.list(new FileTree(CONF, Samples.hadoop(root)));
    }

    private static List<String> contents(ImageFolder folder) {
        return folder.files().stream()
                .map(file -> file.label() + " " + new String(file.read(CONF), UTF_8))
                .toList();
    }

    @Test
    void classesAndFilesAreSorted(@TempDir Path temp) throws IOException {
        ImageFolder folder = list(
                        Samples.awkward(temp),
                        "dog/2.png",
                        "dog/10.JPG",
                        "dog/0/1.png",
                        "big cat/_DSC1.jpeg",
                        "dog/._2.png",
                        "dog/Thumbs.db",
                        ".cache/a.png",
                        "_SUCCESS")
                .select(null);
        assertThat(folder.classNames()).containsExactly("big cat", "dog");
        assertThat(contents(Samples.viaSerialization(folder, ImageFolder.class)))
                .containsExactly("0 big cat/_DSC1.jpeg", "1 dog/10.JPG", "1 dog/2.png", "1 dog/0/1.png");
    }

    @Test
    void splitsStayApartAndShareTheirLabels(@TempDir Path temp) throws IOException {
        Splits<ImageFolder> splits = list(temp, "train/cat/1.png", "train/dog/1.png", "val/dog/2.png");
        assertRefused(() -> splits.select(null), "[train, validation]");
        assertThat(contents(splits.select("validation"))).containsExactly("1 val/dog/2.png");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pets/cat/1.png pets/dog/1.png                                    | =2 [cat, dog]
            a/b/cat/1.png a/b/dog/1.png a/banner.png                         | =2 [cat, dog]
            pets/train/cat/1.png pets/train/dog/1.png pets/test/dog/1.png    | test=1 [cat, dog], train=2 [cat, dog]
            seg_train/seg_train/a/1.png seg_train/seg_train/b/1.png seg_test/seg_test/a/1.png seg_pred/1.png | test=1 [a, b], train=2 [a, b]
            training_set/a/1.png training_set/b/1.png testSet/b/1.png        | test=1 [a, b], train=2 [a, b]
            train/a/x/1.png train/b/x/1.png test/a/x/1.png                   | test=1 [a, b], train=2 [a, b]
            train/a/1.png train/b/1.png test/1.png test/2.png                | test=2 [], train=2 [a, b]
            train/a/1.png train/b/1.png test1/test1/1.png                    | test=1 [], train=2 [a, b]
            bus/1.png car/1.png train/1.png                                  | =3 [bus, car, train]
            bus/images/1.png train/images/1.png                              | =2 [bus, train]
            test_tube/1.png train/1.png bullet_train/1.png                   | =3 [bullet_train, test_tube, train]
            land/train/1.png land/car/1.png sea/boat/1.png                   | =3 [land, sea]
            2/1.png 10/1.png 1/1.png                                         | =3 [1, 2, 10]
            cat/1.png cat/2.png dog/1.png notes/readme.pdf labels.csv        | =3 [cat, dog]
            1.png 2.png                                                      | =2 []
            cat/1.png 2.png                                                  | =2 []
            """)
    void usualLayoutsAreUnderstood(String files, String understood, @TempDir Path temp) throws IOException {
        assertThat(list(temp, files.split(" +")).byName().entrySet().stream()
                        .map(split ->
                                split.getKey() + "=" + split.getValue().files().size() + " "
                                        + split.getValue().classNames())
                        .collect(Collectors.joining(", ")))
                .isEqualTo(understood);
    }

    @ParameterizedTest
    @CsvSource({
        "train/cat/1.png train/fox/1.png dog/1.png,neither all classes",
        "val/cat/1.png valid/cat/1.png train/cat/1.png,neither all classes",
        "cat/train/1.png cat/test/1.png dog/train/1.png,split inside a class"
    })
    void ambiguousTreesAreRefused(String files, String message, @TempDir Path temp) {
        assertRefused(() -> list(temp, files.split(" ")), message);
    }
}
