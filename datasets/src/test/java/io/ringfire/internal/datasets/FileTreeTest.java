package io.ringfire.internal.datasets;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileTreeTest {
    @TempDir
    Path root;

    private FileTree tree(String path, String... files) throws IOException {
        for (String file : files) {
            Files.createDirectories(root.resolve(file).getParent());
            Files.writeString(root.resolve(file), "some text");
        }
        return new FileTree(CONF, new org.apache.hadoop.fs.Path("file:" + root + "/" + path));
    }

    private static List<String> names(List<FileStatus> files) {
        return files.stream().map(file -> file.getPath().getName()).toList();
    }

    @Test
    void whateverIsNotReadIsNamed() throws IOException {
        Files.createDirectories(root.resolve("empty"));
        Files.createDirectories(root.resolve("cat"));
        Files.createSymbolicLink(root.resolve("cat/gone.png"), root.resolve("nowhere"));
        Files.write(root.resolve("cat/bare"), "\u0089PNG\r\n\u001a\n".getBytes(ISO_8859_1));
        FileTree tree = tree("", "cat/1.png", "dog/1.png", "dog/.2.png", "dog/notes.txt", "README.md");
        assertThat(names(tree.files())).containsExactly("1.png", "bare", "1.png");
        assertThat(tree.notes().stream().map(note -> note.substring(note.indexOf(", as ") + 5)))
                .containsExactlyInAnyOrder(
                        "a link to nothing: cat/gone.png",
                        "hidden: dog/.2.png",
                        "empty: empty",
                        "not images: dog/notes.txt");
    }

    @Test
    void aNameThatIsNotUtf8IsRefused() throws IOException {
        Files.createDirectory(Path.of(URI.create(root.toUri() + "m%F6we")));
        assertRefused(() -> tree("", "crow/1.png"), "m\ufffdwe", "not valid UTF-8");
    }

    @ParameterizedTest
    @CsvSource({
        "data/a.parquet banner.png logo.png, PARQUET",
        "a.parquet cat/1.png dog/1.png, IMAGE",
        "labels.csv 1.png 2.png, IMAGE",
        "a.tsv b.json, CSV",
        "a.jsonl.gz, JSON_LINES"
    })
    void oneKindOfDataIsChosen(String files, FileKind kind) throws IOException {
        assertThat(tree("", files.split(" ")).kind()).isEqualTo(kind);
    }

    @Test
    void aGlobMatchesFilesAndFolders() throws IOException {
        assertThat(names(tree("day=*/[ab].csv", "day=1/a.csv", "day=1/c.csv", "day=2/b.csv")
                        .files()))
                .containsExactly("a.csv", "b.csv");
        FileTree tree = tree("{cat,dog}", "cat/1.png", "dog/2.png", "fox/3.png");
        assertThat(tree.files().stream().map(tree::folders)).containsExactly(List.of("cat"), List.of("dog"));
        assertRefused(() -> tree("*.bmp"), "matches no file");
    }

    @ParameterizedTest
    @CsvSource({"_delta_log/0.json, Delta", "metadata/v1.metadata.json, Iceberg", ".hoodie/hoodie.properties, Hudi"})
    void aTableWithVersionsIsRefusedFromAboveAndFromBelow(String mark, String format) {
        for (String path : List.of("", "table", "table/data", "table/data/a.parquet", "table/*/*.parquet")) {
            assertRefused(() -> tree(path, "table/" + mark, "table/data/a.parquet"), "table is a table of " + format);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "a.zip, zip archive",
        "a.tar.gz, tar archive",
        "a.npy, NumPy",
        "a.csv.br, Brotli",
        "a.xlsx, spreadsheet",
        "a.dat, no data of a known kind"
    })
    void anythingElseIsNamedWithWhatCanBeRead(String file, String what) {
        assertRefused(() -> tree(file, file), what, "Parquet, Arrow, CSV");
        assertRefused(() -> tree(""), what);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            label=bus/a.parquet label=train/a.parquet       | []
            split=train/a.parquet split=test/a.parquet      | [test, train]
            train/kind=test/a.parquet train/kind=x/a.parquet | [train]
            training_set.csv test_set.csv submission.csv    | [test, train]
            """)
    void aPartitionValueIsASplitOnlyIfAllAre(String files, String splits) throws IOException {
        assertThat(Splits.ofTable(tree("", files.split(" +"))).byName().keySet())
                .hasToString(splits);
    }
}
