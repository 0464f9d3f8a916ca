package io.ringfire.internal.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    @Test
    void theManualHasEachSettingAsItIsDeclared() throws IOException {
        String page = Files.readString(Path.of(System.getProperty("ringfire.root"), "docs/settings.md"));
        assertThat(page.lines().filter(line -> line.startsWith("| `spark.ringfire.")))
                .containsExactlyElementsOf(Settings.documented().stream()
                        .map(setting -> "| `%s` | %s | %s |"
                                .formatted(
                                        setting.key(),
                                        setting.byDefault().isEmpty() ? "unset" : "`" + setting.byDefault() + "`",
                                        setting.meaning()))
                        .toList());
    }

    @Test
    void valuesAreParsedWithTheirUnits() {
        Settings settings = Settings.of(Map.of(
                "spark.ringfire.timeout",
                " 5min",
                "spark.ringfire.dataMemory",
                "2G",
                "spark.ringfire.ports",
                "7-9",
                "spark.other",
                "x"));
        assertThat(settings.get(Settings.TIMEOUT)).hasMinutes(5);
        assertThat(settings.get(Settings.DATA_MEMORY)).contains(2L << 30);
        assertThat(settings.get(Settings.PORTS)).contains(new Settings.Ports(7, 9));
    }

    @ParameterizedTest
    @CsvSource({
        "timeout, 0s",
        "timeout, 500ms",
        "dataMemory, 512",
        "ports, 9-7",
        "ports, 1-70000",
        "maxRetries, -1",
        "gpu.share, yes",
        "mlflow.uri, mlflow:5000",
        "mlflow.uri, sqlite:///mlflow.db",
        "mlflow.uri, http://",
        "mlflow.uri, http://a b",
        "mlflow.uri, http://mlflow:99999",
        "mlflow.uri, http://mlflow/#/experiments/1",
        "mlflow.experiment, ''"
    })
    void aBadValueNamesItsSetting(String name, String value) {
        assertThatThrownBy(() -> Settings.of(Map.of("spark.ringfire." + name, value)))
                .hasMessageStartingWith("spark.ringfire." + name + " is '" + value + "', but it must be");
    }

    @Test
    void aPasswordInAnAddressIsRefusedWithoutBeingShown() {
        assertThatThrownBy(() -> Settings.of(Map.of("spark.ringfire.mlflow.uri", "https://me:s3cret@mlflow")))
                .hasMessageContaining("MLFLOW_TRACKING_PASSWORD")
                .hasMessageNotContaining("s3cret");
    }
}
