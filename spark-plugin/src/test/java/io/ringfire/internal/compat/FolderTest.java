package io.ringfire.internal.compat;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FolderTest {
    @ParameterizedTest
    @ValueSource(strings = {"UTF-16", "windows-1252"})
    void textInAnotherEncodingIsRefusedAndNotGarbled(String encoding, @TempDir Path scratch) throws IOException {
        Files.writeString(scratch.resolve("net.json"), "{\"name\": \"größe\"}", Charset.forName(encoding));
        assertThatThrownBy(
                        () -> Folder.at(new Configuration(), scratch.toString()).readText("net.json"))
                .hasMessageContaining("net.json is not UTF-8 text");
    }
}
