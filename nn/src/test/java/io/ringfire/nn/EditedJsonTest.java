package io.ringfire.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A network's file as editors and other tools leave it. */
class EditedJsonTest {
    private static final String KEYS_SORTED = """
            {"format": "ringfire-network",
             "layers": [
               {"name": "x", "op": "input", "settings": {"shape": [4]}},
               {"inputs": ["x"], "name": "hidden", "op": "linear", "settings": {"bias": true, "units": 6}},
               {"inputs": ["hidden"], "name": "grid", "op": "reshape", "settings": {"sizes": [2, 3]}},
               {"inputs": ["hidden"], "name": "head", "op": "scale", "settings": {"factor": 0.5}}],
             "outputs": {"embedding": "grid", "logits": "head"},
             "trained": "logits",
             "version": 1}
            """;

    @Test
    void theOrderOfKeysDoesNotDecideWhichOutputIsTrained() {
        Network network = Network.fromJson(KEYS_SORTED);
        assertThat(network.outputNames()).containsExactly("logits", "embedding");
        assertThat(Network.fromJson(network.toJson())).isEqualTo(network);
    }

    @Test
    void aByteOrderMarkAndWindowsLineEndsChangeNothing() {
        assertThat(Network.fromJson('\uFEFF' + KEYS_SORTED.replace("\n", "\r\n")))
                .isEqualTo(Network.fromJson(KEYS_SORTED));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            "trained": "logits", | ``                     | "trained" must name the one of the outputs [embedding, logits]
            "trained": "logits"  | "trained": "head"      | "trained" must name
            "units": 6           | "units": 6.5           | "units" is 6.5, which is not a whole number
            [2, 3]               | [2, 3.5]               | "sizes[1]" is 3.5, which is not a whole number
            0.5                  | "n/a"                  | layer 'head': "factor" is "n/a", which is not a number
            "units": 6           | "units": 6, "units": 9 | has the field /layers/1/settings/units twice
            0.5                  | "NaN"                  | "factor" is "NaN", which is not a number
            0.5                  | 1e999                  | which is not a number
            "units": 6           | "units": "6"           | "units" is "6", which is not a whole number
            "units": 6           | "units": 6000000000    | "units" is 6000000000, which is not a whole number in range
            "units": 6           | "unit": 6              | unknown field "unit"; the fields are [units,
            "bias": true,        | ``                     | layer 'hidden': the field "bias" is missing
            true                 | 1                      | "bias" is 1, which is not true or false
            ["x"]                | [null]                 | "inputs[0]" is null, which is not a string
            [4]                  | 4                      | "shape" is 4, which is not a list
            [4]                  | [4.5]                  | "shape[0]" is 4.5, which is not a whole number
            "version": 1}        | "version": 1} {}       | is not valid JSON
            "version": 1}        | "version": 1,}         | is not valid JSON at line 9
            "version": 1         | "version": 1.0         | it is 1.0, not a whole number such as 1
            """)
    void whatCouldBeMisreadIsRefused(String good, String bad, String message) {
        assertThat(KEYS_SORTED).contains(good);
        assertThatThrownBy(() -> Network.fromJson(KEYS_SORTED.replace(good, bad)))
                .hasMessageContaining(message);
    }
}
