package io.ringfire.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskCacheTest {
    @TempDir
    Path scratch;

    private static byte[] bytes(int value, int length) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }

    static List<Path> files(Path folder) {
        return Stream.of(folder.toFile().listFiles()).map(File::toPath).toList();
    }

    @Test
    void anEntryIsFoundUnderItsKeyAndFactsAloneAndOnlyItsOwnerMayReadIt() throws IOException {
        Path folder = scratch.resolve("new/cache");
        DiskCache.open(folder).under("card", 90).write("key", bytes(1, 9));
        DiskCache later = DiskCache.open(folder);
        assertThat(later.under("card", 90).read("key")).contains(bytes(1, 9));
        assertThat(later.under("card", 90).read("other")).isEmpty();
        assertThat(later.under("card", 80).read("key")).isEmpty();
        assertThat(files(folder)).hasSize(1);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder)))
                .isEqualTo("rwx------");
        assertThat(PosixFilePermissions.toString(
                        Files.getPosixFilePermissions(files(folder).get(0))))
                .isEqualTo("rw-------");
    }

    @Test
    void anEntryThatIsChangedCutOrSwappedIsAMissAndCanBeWrittenAgain() throws IOException {
        DiskCache cache = DiskCache.open(scratch);
        cache.write("other", bytes(2, 100));
        Path other = files(scratch).get(0);
        byte[] foreign = Files.readAllBytes(other);
        Files.delete(other);
        cache.write("key", bytes(1, 100));
        Path file = files(scratch).get(0);
        byte[] good = Files.readAllBytes(file);
        byte[] changed = good.clone();
        changed[70] ^= 1;
        for (byte[] bad : List.of(changed, Arrays.copyOf(good, 99), Arrays.copyOf(good, 5), new byte[0], foreign)) {
            Files.write(file, bad);
            assertThat(cache.read("key")).isEmpty();
            cache.write("key", bytes(1, 100));
            assertThat(cache.read("key")).contains(bytes(1, 100));
        }
    }

    @Test
    void theLeastRecentlyUsedEntriesGoAndOtherFilesStay() throws IOException {
        Path notes = Files.write(scratch.resolve("notes.txt"), bytes(0, 100_000));
        Path abandoned = Files.write(scratch.resolve("1.ringfire-unfinished"), bytes(0, 10_000));
        DiskCache cache = DiskCache.open(scratch, 60_000);
        IntStream.range(0, 4).forEach(i -> cache.write("old " + i, bytes(i, 10_000)));
        for (Path file : files(scratch)) {
            Files.setLastModifiedTime(file, FileTime.fromMillis(0));
        }
        assertThat(cache.read("old 1")).isPresent();
        IntStream.range(0, 4).forEach(i -> cache.write("new " + i, bytes(i, 10_000)));
        assertThat(files(scratch)).hasSize(6).contains(notes).doesNotContain(abandoned);
        assertThat(List.of("old 1", "new 0", "new 1", "new 2", "new 3"))
                .allMatch(key -> cache.read(key).isPresent());
    }

    @Test
    void readersBesideWritersAlwaysGetAWholeEntry() {
        DiskCache.open(scratch).write("key", bytes(0, 50_000));
        List<CompletableFuture<Void>> users = IntStream.range(0, 4)
                .mapToObj(user -> CompletableFuture.runAsync(
                        () -> {
                            DiskCache own = DiskCache.open(scratch);
                            for (int i = 0; i < 50; i++) {
                                own.write("key", bytes(user, 50_000 + user));
                                byte[] seen = own.read("key").orElseThrow();
                                assertThat(seen).isEqualTo(bytes(seen[0], 50_000 + seen[0]));
                            }
                        },
                        work -> new Thread(work).start()))
                .toList();
        users.forEach(CompletableFuture::join);
        assertThat(files(scratch)).hasSize(1);
    }

    @Test
    void aFolderThatOthersMayWriteToIsNeitherReadNorWritten() throws IOException {
        DiskCache.open(scratch).write("key", bytes(1, 9));
        Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxrwxrwx"));
        DiskCache cache = DiskCache.open(scratch);
        cache.write("other", bytes(2, 9));
        assertThat(cache.read("key")).isEmpty();
        assertThat(files(scratch)).hasSize(1);
    }

    @Test
    void aFolderThatCannotBeMadeOrHasGoneIsNoError() throws IOException {
        Path gone = scratch.resolve("gone");
        List<DiskCache> caches = List.of(
                DiskCache.open(Files.createFile(scratch.resolve("file")).resolve("cache")), DiskCache.open(gone));
        Files.delete(gone);
        for (DiskCache cache : caches) {
            cache.write("key", bytes(1, 9));
            assertThat(cache.read("key")).isEmpty();
        }
    }
}
