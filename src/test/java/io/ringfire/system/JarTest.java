package io.ringfire.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** What users get. */
class JarTest {
    private static List<String> entries(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream().map(ZipEntry::getName).toList();
        }
    }

    private static String text(String entry) throws IOException {
        try (ZipFile zip = new ZipFile(Build.JAR.toFile())) {
            return new String(zip.getInputStream(zip.getEntry(entry)).readAllBytes(), UTF_8);
        }
    }

    @Test
    void everyClassIsRelocatedButThoseThatJniBindsByName() throws IOException {
        assertThat(entries(Build.JAR))
                .contains("io/ringfire/shaded/org/apache/arrow/vector/VectorSchemaRoot.class")
                .filteredOn(name -> name.endsWith(".class") && !name.matches("(io/ringfire|com/sun/jna|jcuda)/.*"))
                .isEmpty();
    }

    @Test
    void itCarriesItsLicenceAndThoseOfWhatItBundles() throws IOException {
        assertThat(Build.ROOT.resolve("LICENSE")).hasContent(text("META-INF/LICENSE"));
        assertThat(text("META-INF/NOTICE"))
                .contains("Arrow", "Jackson", "Commons Compress")
                .doesNotContain("Ringfire\nCopyright");
        assertThat(text("META-INF/licenses/GPL-3.0")).contains("GNU GENERAL PUBLIC LICENSE");
        assertThat(text("META-INF/licenses/GCC-exception-3.1")).contains("GCC RUNTIME LIBRARY EXCEPTION");
        assertThat(text("META-INF/licenses/oneDNN")).contains("Intel Corporation", "XByak");
        Properties dnnl = new Properties();
        dnnl.load(new StringReader(text("META-INF/maven/org.bytedeco/dnnl/pom.properties")));
        assertThat(text("META-INF/THIRD-PARTY"))
                .as("a new oneDNN needs its own LICENSE and THIRD-PARTY-PROGRAMS in licenses/oneDNN")
                .contains("oneDNN " + dnnl.getProperty("version").split("-", -1)[0] + " ");
        assertThat(text("META-INF/licenses/TwelveMonkeys")).contains("Harald Kuhr");
        assertThat(text("META-INF/licenses/libffi")).contains("Anthony Green");
        assertThat(text("META-INF/THIRD-PARTY")).contains("JCuda", "JNA", "oneDNN", "libgomp", "Jackson", "picocli");
    }

    @Test
    void theSourcesAreOfEveryModuleAndTheJavadocOfThePublicApiAlone() throws IOException {
        assertThat(entries(Build.JAR.resolveSibling("ringfire-sources.jar")))
                .containsAll(entries(Build.JAR).stream()
                        .filter(name -> name.matches("io/ringfire/(?!shaded)[^$]*\\.class"))
                        .map(name -> name.replace(".class", ".java"))
                        .toList());
        assertThat(entries(Build.JAR.resolveSibling("ringfire-javadoc.jar")))
                .contains("io/ringfire/nn/Layers.html", "io/ringfire/spark/NetworkClassifier.html")
                .noneMatch(name -> name.contains("/internal/"));
    }
}
