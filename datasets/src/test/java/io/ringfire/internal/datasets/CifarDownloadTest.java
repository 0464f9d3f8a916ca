package io.ringfire.internal.datasets;

import static io.ringfire.internal.datasets.Samples.CONF;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CifarDownloadTest {
    private static final CifarDownload.Progress SILENT = (bytes, total) -> {};

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicInteger requests = new AtomicInteger();
    private final CountDownLatch testOver = new CountDownLatch(1);
    private HttpServer server;
    private Path cache;
    private CifarDownload download;

    @BeforeEach
    void start(@TempDir Path temp) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(threads);
        server.start();
        cache = Samples.awkward(temp).resolve("cache");
        download = new CifarDownload(
                cache, URI.create("http://localhost:" + server.getAddress().getPort() + "/~files"));
    }

    @AfterEach
    void stop() {
        testOver.countDown();
        server.stop(0);
        threads.shutdownNow();
    }

    private static byte[] tar(String... names) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(new GZIPOutputStream(bytes))) {
            for (String name : names) {
                byte[] content = name.endsWith("/") ? new byte[0] : CifarTest.records(CifarKind.CIFAR_100, 30);
                TarArchiveEntry entry = new TarArchiveEntry(name, true);
                entry.setSize(content.length);
                tar.putArchiveEntry(entry);
                tar.write(content);
                tar.closeArchiveEntry();
            }
        }
        return bytes.toByteArray();
    }

    private static byte[] soundTar() throws IOException {
        return tar("cifar-100-binary/", "cifar-100-binary/train.bin", "./cifar-100-binary/test.bin");
    }

    /** Announces the whole body, sends some of it, and ends when the latch opens. */
    private CifarDownload.Archive serve(byte[] body, int sent, CountDownLatch end) {
        server.createContext("/~files/cifar-100-binary.tar.gz", exchange -> {
            requests.incrementAndGet();
            try (exchange) {
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body, 0, sent);
                exchange.getResponseBody().flush();
                end.await();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        return CifarDownload.Archive.named("cifar100").orElseThrow().withMd5(DigestUtils.md5Hex(body));
    }

    private CifarDownload.Archive serve(byte[] body) {
        return serve(body, body.length, new CountDownLatch(0));
    }

    private void assertFailsCleanly(CifarDownload.Archive archive, String message) {
        assertThatThrownBy(() -> download.fetch(archive, SILENT))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContainingAll("cifar-100-binary.tar.gz", message);
        assertThat(cache).isEmptyDirectory();
    }

    @Test
    void downloadsOnceWithProgress() throws IOException {
        byte[] body = soundTar();
        CifarDownload.Archive archive = serve(body);
        List<Long> seen = new ArrayList<>();
        assertThat(download.isCached(archive)).isFalse();
        Path folder = download.fetch(archive, (bytes, total) -> {
            assertThat(total).isEqualTo(body.length);
            seen.add(bytes);
        });
        assertThat(seen).isSorted().hasSizeGreaterThan(2).startsWith(0L).endsWith((long) body.length);
        assertThat(Cifar.open(CONF, Samples.hadoop(folder)).read(CONF, Split.TEST))
                .hasSize(30);
        assertThat(download.fetch(archive, SILENT)).isEqualTo(folder);
        assertThat(requests).hasValue(1);

        Files.delete(folder.resolve("test.bin"));
        Samples.assertRefused(() -> download.fetch(archive, SILENT), "lacks test.bin", "delete that folder");
    }

    @Test
    void theLoserOfARaceUsesTheWinnersFolder() throws IOException {
        CifarDownload.Archive archive = serve(soundTar());
        Path folder = download.fetch(archive, (bytes, total) -> {
            if (bytes == total) {
                download.fetch(archive, SILENT);
            }
        });
        assertThat(requests).hasValue(2);
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("train.bin", "test.bin");
        assertThat(cache.toFile().list()).containsExactly("cifar-100-binary");
    }

    @Test
    void clearsOnlyOldLeftovers() throws IOException {
        Path old = Files.createDirectories(cache.resolve(".download-old"));
        Files.writeString(old.resolve("part"), "x");
        assertThat(old.toFile().setLastModified(1000)).isTrue();
        Files.createDirectory(cache.resolve(".download-busy"));
        download.fetch(serve(soundTar()), SILENT);
        assertThat(cache.toFile().list()).containsExactlyInAnyOrder("cifar-100-binary", ".download-busy");
    }

    @Test
    void wrongChecksum() throws IOException {
        String found = serve(soundTar()).md5();
        assertFailsCleanly(CifarDownload.Archive.CIFAR_100, "MD5 is " + found + ", not 03b5dce0");
    }

    @Test
    void notFound() {
        assertFailsCleanly(CifarDownload.Archive.CIFAR_100, "status 404");
    }

    @Test
    void connectionEndsEarly() throws IOException {
        assertFailsCleanly(serve(soundTar(), 1000, new CountDownLatch(0)), "ended after 1000");
    }

    @Test
    void stalledBody() throws IOException {
        download = new CifarDownload(cache, download.baseUrl(), Duration.ofSeconds(20), Duration.ofMillis(300));
        assertFailsCleanly(serve(soundTar(), 1000, testOver), "Read timed out");
    }

    @Test
    void interruption() throws IOException {
        CifarDownload.Archive archive = serve(soundTar());
        try {
            assertThatThrownBy(() -> download.fetch(
                            archive, (bytes, total) -> Thread.currentThread().interrupt()))
                    .hasCauseInstanceOf(InterruptedIOException.class);
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(cache).isEmptyDirectory();
    }

    @Test
    void entryOutsideTheArchive() throws IOException {
        assertFailsCleanly(
                serve(tar("cifar-100-binary/train.bin", "cifar-100-binary/../../stray")), "outside the archive");
    }

    @Test
    void incompleteArchive() throws IOException {
        assertFailsCleanly(serve(tar("cifar-100-binary/train.bin")), "lacks test.bin");
    }
}
