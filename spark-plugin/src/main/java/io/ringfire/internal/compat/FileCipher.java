package io.ringfire.internal.compat;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.fs.Path;

/** AES in counter mode, at any position of a file. The key and each file's counter are random, and are kept only in memory. */
final class FileCipher {
    private static final int BLOCK_BYTES = 16;

    private final SecureRandom random = new SecureRandom();
    private final SecretKeySpec key;
    private final Map<Path, Long> nonces = new ConcurrentHashMap<>();

    FileCipher() {
        byte[] bytes = new byte[32];
        random.nextBytes(bytes);
        key = new SecretKeySpec(bytes, "AES");
    }

    void created(Path file) {
        nonces.put(file, random.nextLong());
    }

    void renamed(Path file, Path target) {
        nonces.put(target, requireNonNull(nonces.remove(file)));
    }

    /** Encrypts or decrypts the bytes that lie at that position. */
    byte[] apply(Path file, long position, byte[] bytes) {
        byte[] counter = ByteBuffer.allocate(BLOCK_BYTES)
                .putLong(requireNonNull(nonces.get(file)))
                .putLong(position / BLOCK_BYTES)
                .array();
        try {
            Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(counter));
            cipher.update(new byte[(int) (position % BLOCK_BYTES)]);
            return cipher.doFinal(bytes);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has AES", e);
        }
    }
}
