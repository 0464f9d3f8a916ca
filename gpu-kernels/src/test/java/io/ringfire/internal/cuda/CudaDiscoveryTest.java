package io.ringfire.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Finding the card and the libraries, on any machine. */
class CudaDiscoveryTest {
    private static List<Gpu> gpus(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> new Gpu(i, "GPU-ab" + i + "f-00", "card", 90, 1))
                .toList();
    }

    @ParameterizedTest(name = "''{0}'' among {1} with CUDA_VISIBLE_DEVICES={2} is ordinal {3}")
    @CsvSource(
            delimiter = '|',
            value = {
                "|4||0",
                "2|4||2",
                "GPU-ab3f-00|4||3",
                "gpu-AB1|4|7,5,3,1|1",
                "5|1||0",
                "3|2|2, 3|1",
                "0|2|1,0|1",
                "3|1|3|0",
                "0|1|3|0",
                "1|2|GPU-ab0f,GPU-ab1f|1",
                "6|1|GPU-ab0f|0",
                "MIG-77|1|MIG-77|0"
            })
    void anAddressFindsItsCard(String address, int count, String visible, int ordinal) {
        assertThat(GpuAddresses.resolve(address, gpus(count), visible).ordinal())
                .isEqualTo(ordinal);
    }

    @ParameterizedTest(name = "''{0}'' among {1} with CUDA_VISIBLE_DEVICES={2}")
    @CsvSource(
            delimiter = '|',
            value = {
                "4|4|",
                "-1|1|",
                "first|1|",
                "''|1|",
                "GPU-ab|2|",
                "GPU-cd|1|",
                "0|2|1,2",
                "2|1|3",
                "1|1|0,-1,1",
                "99999999999|2|"
            })
    void anAddressInDoubtIsRefused(String address, int count, String visible) {
        assertThatThrownBy(() -> GpuAddresses.resolve(address, gpus(count), visible))
                .isInstanceOf(CudaUnavailableException.class)
                .hasMessageContainingAll("'" + address + "'", "GPU-ab0f-00", "CUDA_VISIBLE_DEVICES");
    }

    @Test
    void withNoSuchCardOneShortLineSaysWhy() {
        assertThatThrownBy(() -> CudaBackend.open(CudaOptions.DEFAULT.withGpu("GPU-no-such-card")))
                .isInstanceOf(CudaUnavailableException.class)
                .hasNoCause()
                .hasMessageMatching(
                        ".*(libcuda.so.1.*LD_LIBRARY_PATH.*install the driver|offers no GPU|GPU-no-such-card|needs Linux).*");
    }

    @Test
    void theCacheLiesInTheUsersOwnFolder() {
        assertThat(CudaOptions.usualCache("/fast", "/home/ann")).contains(Path.of("/fast/ringfire/cuda"));
        assertThat(CudaOptions.usualCache(null, "/home/ann")).contains(Path.of("/home/ann/.cache/ringfire/cuda"));
        assertThat(CudaOptions.usualCache("", "/home/ann")).contains(Path.of("/home/ann/.cache/ringfire/cuda"));
        assertThat(CudaOptions.usualCache(null, "?")).isEmpty();
    }

    @Test
    void aMissingLibraryIsNamedWithItsFolder(@TempDir Path folder) {
        assertThatThrownBy(() -> Cudnn.load(folder))
                .isInstanceOf(CudaUnavailableException.class)
                .hasMessageContainingAll("libcudnn.so.9", folder.toString(), "sub-libraries");
        assertThatThrownBy(() -> new Nvrtc(folder, 13))
                .hasMessageContainingAll("libnvrtc.so.13 or libnvrtc.so.12", folder.toString(), "libnvrtc-builtins");
        assertThatThrownBy(() -> new Nvrtc(folder, 12)).hasMessageContaining("(libnvrtc.so.12)");
    }
}
