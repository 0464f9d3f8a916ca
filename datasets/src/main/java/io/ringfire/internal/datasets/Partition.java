package io.ringfire.internal.datasets;

import java.io.Serializable;

/**
 * One file of a split.
 *
 * @param file its name, directly in the folder
 * @param checksum the CRC-32C of its Arrow footer, which in turn holds the checksums of all values
 */
public record Partition(String file, long rows, long bytes, long checksum) implements Serializable {
    public Partition {
        if (file.isEmpty() || file.matches("\\.\\.?|.*[/\\\\:].*")) {
            throw new DataException("a partition is named '" + file + "'; use a plain file name");
        }
        // Each row takes more than the 8 bytes of its id.
        if (rows < 1 || rows > bytes / Long.BYTES) {
            throw new DataException("partition %s cannot have %s rows in %s bytes".formatted(file, rows, bytes));
        }
    }
}
