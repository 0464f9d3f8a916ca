package io.ringfire.internal.datasets.image;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.datasets.Samples;
import io.ringfire.internal.datasets.Splits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
        return ImageFolder.list(CONF, Samples.hadoop(root));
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
    @CsvSource({
        "train/cat/1.png,dog/1.png,neither all classes",
        "cat/1.png,2.png,in no class",
        "cat/1.png,dog/notes.txt,holds no image",
        "cat/train/1.png,cat/test/1.png,split inside a class"
    })
    void ambiguousTreesAreRefused(String one, String other, String message, @TempDir Path temp) {
        assertRefused(() -> list(temp, one, other), message);
    }
}
