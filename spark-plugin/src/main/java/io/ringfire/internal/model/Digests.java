package io.ringfire.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.Sha256;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.HexFormat;

/** SHA-256, in hexadecimal. */
public final class Digests {
    private Digests() {}

    public static String of(String text) {
        return HexFormat.of().formatHex(Sha256.create().digest(text.getBytes(UTF_8)));
    }

    public static String of(Weights weights) {
        try {
            return copying(out -> Safetensors.write(weights, out), OutputStream.nullOutputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The digest of what {@code contents} writes, which also goes to {@code out}. */
    static String copying(Folder.Contents contents, OutputStream out) throws IOException {
        MessageDigest digest = Sha256.create();
        contents.writeTo(new DigestOutputStream(out, digest));
        return HexFormat.of().formatHex(digest.digest());
    }
}
