package io.ringfire.internal.weights;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.nn.Networks;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WeightsTest {
    private static final Graph GRAPH = TestNetworks.smooth();

    private static byte[] bytes(Weights weights) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Safetensors.write(weights, out);
        return out.toByteArray();
    }

    private static Weights read(byte[] bytes) throws IOException {
        return Safetensors.open(ByteSource.joining(bytes.length, unused -> bytes), bytes.length, "w.safetensors");
    }

    private static byte[] file(String header, int... data) {
        ByteBuffer buffer = DataType.U8
                .allocate(8L + header.length() + data.length)
                .putLong(header.length())
                .put(header.getBytes(UTF_8));
        Arrays.stream(data).forEach(value -> buffer.put((byte) value));
        byte[] bytes = new byte[buffer.capacity()];
        buffer.get(0, bytes);
        return bytes;
    }

    @Test
    void weightsRoundTrip() throws IOException {
        Weights weights = Weights.fresh(GRAPH, 1);
        assertThat(read(bytes(weights))).isEqualTo(weights).isNotEqualTo(Weights.fresh(GRAPH, 2));
    }

    @Test
    void halfPrecisionFilesAreRead() throws IOException {
        Weights weights = read(file(
                "{\"h\":{\"dtype\":\"F16\",\"shape\":[3],\"data_offsets\":[0,6]},\"b\":{\"dtype\":\"BF16\",\"shape\":[],\"data_offsets\":[6,8]}}",
                0x00,
                0xbe,
                0x01,
                0x00,
                0xff,
                0x7b,
                0x20,
                0x40));
        assertThat(weights.get("h").values()).containsExactly(-1.5, 0x1p-24, 65504);
        assertThat(weights.get("b").values()).containsExactly(2.5);
    }

    @Test
    void aDeclaredSizeIsCheckedBeforeItIsAllocated() {
        assertThatThrownBy(() ->
                        read(file("{\"w\":{\"dtype\":\"F64\",\"shape\":[250000000],\"data_offsets\":[0,2000000000]}}")))
                .hasMessage("w.safetensors is cut short in tensor w");
        assertThatThrownBy(() -> read("PK\3\4 a pickle from torch.save".getBytes(UTF_8)))
                .hasMessageContaining("not a safetensors file");
    }

    @Test
    void aDamagedHeaderOrLengthEndsInAMessage() throws IOException {
        byte[] good = bytes(Weights.fresh(GRAPH, 1));
        int header = ByteBuffer.wrap(good).order(ByteOrder.LITTLE_ENDIAN).getInt();
        Random random = new Random(1);
        int refused = 0;
        for (int trial = 0; trial < 400; trial++) {
            byte[] bad = Arrays.copyOf(good, trial % 10 == 0 ? random.nextInt(good.length) : good.length);
            bad[random.nextInt(Math.min(bad.length, header))] = (byte) "09-.,\"[]{}n".charAt(random.nextInt(11));
            try {
                read(bad).requireFit(GRAPH, "it");
            } catch (BadInputException e) {
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(360);
    }

    @Test
    void missingExtraMisshapenAndNanTensorsAreListed() {
        Map<String, TensorData> tensors = new HashMap<>(Weights.fresh(GRAPH, 1).tensors());
        tensors.put("fc.bias", tensors.remove("head.bias"));
        tensors.put("norm.weight", TensorData.of(DataType.F32, Shape.of(6), i -> 1));
        tensors.put("norm.bias", TensorData.of(DataType.F32, Shape.of(5), i -> Double.NaN));
        assertThatThrownBy(() -> new Weights(tensors).requireFit(GRAPH, "w"))
                .hasMessage("w does not fit the network: missing: head.bias; not in the network: fc.bias; "
                        + "wrong shape: norm.weight is [6] but the network needs [5]; NaN or infinite: norm.bias");
    }

    @ParameterizedTest
    @CsvSource({
        "conv1.weight, 0.1111",
        "layer2.0.conv1.weight, 0.08333",
        "layer4.0.downsample.0.weight, 0.125",
        "fc.weight, 0.05103"
    })
    void freshWeightsHavePyTorchsSpread(String name, double deviation) {
        double[] values = Weights.fresh(Experiment.graph(Networks.resnet18Cifar(16), 10, 3, 32, 32), 1)
                .get(name)
                .values();
        assertThat(Math.sqrt(Arrays.stream(values)
                        .map(value -> value * value)
                        .average()
                        .orElseThrow()))
                .isCloseTo(deviation, within(deviation * 0.06));
        assertThat(Arrays.stream(values).average().orElseThrow()).isCloseTo(0, within(deviation * 0.15));
    }
}
