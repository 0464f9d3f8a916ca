package io.ringfire.internal.report.html;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;

/** Formats numbers and names for display, independently of the locale. */
public final class TextFormat {
    private static final List<String> BYTE_UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB");

    private TextFormat() {}

    /** To four significant digits. */
    static String number(double value) {
        return number(value, 4);
    }

    static String number(double value, int digits) {
        if (!Double.isFinite(value)) {
            return String.valueOf(value);
        }
        double size = Math.abs(value);
        if (size != 0 && (size < 1e-4 || size >= 1e7)) {
            return String.format(Locale.ROOT, "%." + (digits - 1) + "e", value)
                    .replaceFirst("\\.?0*e\\+?(-?)0*", "e$1");
        }
        return size >= Math.pow(10, digits - 1)
                ? count(Math.round(value))
                : BigDecimal.valueOf(value)
                        .round(new MathContext(digits))
                        .stripTrailingZeros()
                        .toPlainString();
    }

    /** Short enough for an axis. */
    static String tick(double value) {
        double size = Math.abs(value);
        if (size < 1e4 || size >= 1e9) {
            return number(value);
        }
        return size < 1e6 ? number(value / 1e3) + "k" : number(value / 1e6) + "M";
    }

    static String count(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }

    /** Such as "1 row" and "2,000 rows". */
    static String count(long value, String noun) {
        return count(value) + " " + noun + (value == 1 ? "" : "s");
    }

    static String percent(double share) {
        return Double.isFinite(share) ? String.format(Locale.ROOT, "%.1f%%", 100 * share) : String.valueOf(share);
    }

    public static String duration(double seconds) {
        long whole = Math.round(seconds);
        if (whole < 60) {
            return String.format(Locale.ROOT, "%.1f s", seconds);
        }
        return whole < 3600
                ? whole / 60 + " min " + whole % 60 + " s"
                : whole / 3600 + " h " + whole / 60 % 60 + " min";
    }

    static String bytes(long bytes) {
        double size = (double) bytes;
        int unit = 0;
        for (; size >= 1024 && unit < BYTE_UNITS.size() - 1; unit++) {
            size /= 1024;
        }
        return number(size, 3) + " " + BYTE_UNITS.get(unit);
    }

    static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    static String capitalised(String text) {
        return text.isEmpty() ? text : Character.toUpperCase(text.charAt(0)) + text.substring(1);
    }
}
