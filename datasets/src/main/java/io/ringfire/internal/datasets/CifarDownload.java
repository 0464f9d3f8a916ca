package io.ringfire.internal.datasets;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Downloads an official archive once into a cache on the local disk. All work happens in a private folder whose result
 * is renamed into place, so the cache has a data set whole or not at all, however many processes try at once.
 *
 * @param baseUrl the HTTP or HTTPS folder that holds the archives
 * @param readTimeout the longest silence, in the headers or the body
 */
public record CifarDownload(Path cache, URI baseUrl, Duration connectTimeout, Duration readTimeout) {
    public static final URI OFFICIAL_URL = URI.create("https://www.cs.toronto.edu/~kriz/");

    private static final Logger LOG = LoggerFactory.getLogger(CifarDownload.class);
    private static final String WORK_PREFIX = ".download-";
    private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

    /**
     * A .tar.gz file.
     *
     * @param name what users call it
     * @param folder the one inside it that is kept
     * @param required the files that this folder must have
     */
    public record Archive(String name, String file, String md5, String folder, List<String> required) {
        public static final Archive CIFAR_10 =
                of("cifar10", "cifar-10-binary.tar.gz", "c32a1d4ab5d03f1284b67883e8d87530", CifarKind.CIFAR_10);
        public static final Archive CIFAR_100 =
                of("cifar100", "cifar-100-binary.tar.gz", "03b5dce01913d631647c71ecec9e9cb8", CifarKind.CIFAR_100);

        public Archive {
            required = List.copyOf(required);
        }

        private static Archive of(String name, String file, String md5, CifarKind kind) {
            return new Archive(name, file, md5, kind.folder(), kind.batches());
        }

        /** The archive called "cifar10" or "cifar100". */
        public static Optional<Archive> named(String name) {
            return Stream.of(CIFAR_10, CIFAR_100)
                    .filter(archive -> archive.name.equals(name))
                    .findFirst();
        }

        public Archive withMd5(String other) {
            return new Archive(name, file, other, folder, required);
        }
    }

    /** Hears of each piece that arrives, on the calling thread. */
    @FunctionalInterface
    public interface Progress {
        /** The total is -1 if the server gave none. */
        void update(long bytes, long total);
    }

    public CifarDownload {
        if (!"http".equalsIgnoreCase(baseUrl.getScheme()) && !"https".equalsIgnoreCase(baseUrl.getScheme())) {
            throw new DataException(
                    "cannot download from '" + baseUrl + "'; give a URL that starts with http:// or https://");
        }
        if (connectTimeout.toMillis() < 1 || readTimeout.toMillis() < 1) {
            throw new DataException("the download timeouts are %s and %s; make both at least 1 ms"
                    .formatted(connectTimeout, readTimeout));
        }
    }

    public CifarDownload(Path cache, URI baseUrl) {
        this(cache, baseUrl, Duration.ofSeconds(20), Duration.ofSeconds(60));
    }

    public boolean isCached(Archive archive) {
        return missing(archive, cache.resolve(archive.folder())).isEmpty();
    }

    /**
     * Returns the unpacked folder, using the network only if it is not cached.
     *
     * @throws UncheckedIOException with a one-line message, if the download fails or is not the expected archive
     */
    public Path fetch(Archive archive, Progress progress) {
        Path target = cache.resolve(archive.folder()).toAbsolutePath();
        if (Files.exists(target)) {
            List<String> missing = missing(archive, target);
            if (!missing.isEmpty()) {
                throw new DataException("%s lacks %s; delete that folder to have it downloaded again"
                        .formatted(target, String.join(", ", missing)));
            }
            return target;
        }
        URI url = URI.create(baseUrl.toString().replaceFirst("/*$", "/") + archive.file());
        Path work = newWorkFolder();
        try {
            Path packed = work.resolve(archive.file());
            download(url, packed, archive.md5(), progress);
            publish(archive, unpack(packed, archive, work), target);
            return target;
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "cannot download %s (%s); try again, or fetch it by other means and unpack it in %s"
                            .formatted(url, e.getClass() == IOException.class ? e.getMessage() : e, cache),
                    e);
        } finally {
            deleteTree(work);
        }
    }

    private static List<String> missing(Archive archive, Path folder) {
        return archive.required().stream()
                .filter(name -> !Files.isRegularFile(folder.resolve(name)))
                .toList();
    }

    /** Also clears away what killed processes left. */
    private Path newWorkFolder() {
        try {
            Files.createDirectories(cache);
            long cutoff = Instant.now().minus(ABANDONED_AFTER).toEpochMilli();
            try (DirectoryStream<Path> earlier = Files.newDirectoryStream(cache, WORK_PREFIX + "*")) {
                for (Path folder : earlier) {
                    // 0 for a folder that its owner has just removed.
                    long modified = folder.toFile().lastModified();
                    if (modified != 0 && modified < cutoff) {
                        deleteTree(folder);
                    }
                }
            }
            return Files.createTempDirectory(cache, WORK_PREFIX);
        } catch (IOException e) {
            throw new DataException(
                    "cannot write to the download cache %s (%s); choose a writable folder".formatted(cache, e), e);
        }
    }

    private void download(URI url, Path file, String md5, Progress progress) throws IOException {
        // Unlike HttpClient's, this timeout also covers each read of the body.
        HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection();
        connection.setConnectTimeout(Math.toIntExact(connectTimeout.toMillis()));
        connection.setReadTimeout(Math.toIntExact(readTimeout.toMillis()));
        try {
            if (connection.getResponseCode() != HttpURLConnection.HTTP_OK) {
                throw new IOException("the server answered with status " + connection.getResponseCode());
            }
            long total = connection.getContentLengthLong();
            long bytes = 0;
            MessageDigest digest = DigestUtils.getMd5Digest();
            progress.update(0, total);
            InputStream in = connection.getInputStream();
            try (OutputStream out = Files.newOutputStream(file)) {
                byte[] buffer = new byte[64 << 10];
                for (int n = in.read(buffer); n >= 0; n = in.read(buffer)) {
                    if (Thread.currentThread().isInterrupted()) {
                        throw new InterruptedIOException("interrupted");
                    }
                    out.write(buffer, 0, n);
                    digest.update(buffer, 0, n);
                    bytes += n;
                    progress.update(bytes, total);
                }
            }
            if (bytes < total) {
                throw new IOException("the connection ended after " + bytes + " of " + total + " bytes");
            }
            String found = HexFormat.of().formatHex(digest.digest());
            if (!found.equalsIgnoreCase(md5)) {
                throw new IOException("its MD5 is " + found + ", not " + md5);
            }
        } finally {
            connection.disconnect();
        }
    }

    /** Keeps the plain files that lie directly in the archive's folder, and makes no links. */
    private static Path unpack(Path packed, Archive archive, Path work) throws IOException {
        Path root = work.toAbsolutePath().normalize();
        Path folder = Files.createDirectory(root.resolve(archive.folder()));
        try (InputStream in = Files.newInputStream(packed);
                TarArchiveInputStream tar = new TarArchiveInputStream(new GZIPInputStream(in, 64 << 10))) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                Path file = root.resolve(entry.getName()).normalize();
                if (!file.startsWith(root) || entry.isSymbolicLink() || entry.isLink()) {
                    throw new IOException("its entry '" + entry.getName() + "' is a link or lies outside the archive");
                }
                if (entry.isFile() && folder.equals(file.getParent())) {
                    try (FileChannel out =
                            FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                        tar.transferTo(Channels.newOutputStream(out));
                        out.force(true);
                    }
                }
            }
        }
        List<String> missing = missing(archive, folder);
        if (!missing.isEmpty()) {
            throw new IOException("it lacks " + String.join(", ", missing));
        }
        return folder;
    }

    private void publish(Archive archive, Path unpacked, Path target) throws IOException {
        try {
            Files.move(unpacked, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            // Another process may have won the race.
            if (!isCached(archive)) {
                throw e;
            }
        }
    }

    private static void deleteTree(Path folder) {
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        } catch (IOException | UncheckedIOException e) {
            LOG.warn("Cannot remove {}: {}", folder, e.toString());
        }
    }
}
