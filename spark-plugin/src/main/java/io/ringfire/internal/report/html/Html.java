package io.ringfire.internal.report.html;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * HTML in which all other text is escaped. It is one line of ASCII, so it is safe in any page encoding, and Zeppelin
 * cannot mistake the start of a line for a directive.
 */
public final class Html {
    public static final Html NONE = new Html("");
    private static final String HOLE = "{}";
    private static final int REPLACEMENT = 0xFFFD;

    private static final Html STYLE = resource(Html.class, "style.css");

    private final String markup;

    private Html(String markup) {
        this.markup = markup;
    }

    /** Fills each {@code {}} of a literal. A value that is not {@code Html} becomes text, also inside quotes. */
    public static Html of(String literal, Object... values) {
        StringBuilder out = new StringBuilder();
        int from = 0;
        for (Object value : values) {
            int hole = literal.indexOf(HOLE, from);
            out.append(literal, from, hole);
            if (value instanceof Html html) {
                out.append(html.markup);
            } else {
                value.toString().codePoints().forEach(code -> escape(code, out));
            }
            from = hole + HOLE.length();
        }
        return new Html(out.append(literal, from, literal.length()).toString());
    }

    private static void escape(int code, StringBuilder out) {
        if (code >= ' ' && code <= '~' && "<>&\"'".indexOf(code) < 0) {
            out.append((char) code);
            return;
        }
        boolean unfit = (Character.isISOControl(code) && code != '\n' && code != '\t')
                || Character.getType(code) == Character.SURROGATE;
        out.append("&#").append(unfit ? REPLACEMENT : code).append(';');
    }

    public static Html join(Stream<Html> parts) {
        return new Html(parts.map(part -> part.markup).collect(Collectors.joining()));
    }

    public static Html join(Html... parts) {
        return join(Stream.of(parts));
    }

    /** A style sheet or a script that lies beside a class, without its block comments. */
    public static Html resource(Class<?> neighbour, String name) {
        try (InputStream in = requireNonNull(neighbour.getResourceAsStream(name))) {
            String text = new String(in.readAllBytes(), StandardCharsets.US_ASCII);
            return new Html(text.replaceAll("(?s)/\\*.*?\\*/", "").replaceAll("\\s+", " "));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A name of any length on one line: what does not fit is cut off, and shown on hovering. */
    public static Html name(String text) {
        return of("<span class='rf-name' title='{}'>{}</span>", text, text);
    }

    public static Html note(String text) {
        return of("<p class='rf-note'>{}</p>", text);
    }

    public static Html section(String title, Html... contents) {
        return of("<section><h2>{}</h2>{}</section>", title, join(contents));
    }

    /** A part of a bar, as a share of its whole length. */
    static Html segment(int colour, double share) {
        return of(
                "<i class='rf-c{}' style='width:{}'></i>",
                colour,
                TextFormat.percent(share > 0 ? Math.min(1, share) : 0));
    }

    /** With its styles, to go inside another's page. The second class keeps Zeppelin's MathJax from reading names. */
    public Html styled() {
        return of("<div class='ringfire tex2jax_ignore'><style>{}</style>{}</div>", STYLE, this);
    }

    /** A whole file, which may load nothing and run nothing. */
    public String page(String title) {
        return of(
                        "<!DOCTYPE html><html lang='en'><head><meta charset='utf-8'>"
                                + "<meta name='viewport' content='width=device-width,initial-scale=1'>"
                                + "<meta http-equiv='Content-Security-Policy'"
                                + " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
                                + "<link rel='icon' href='data:,'><title>{}</title></head>"
                                + "<body style='max-width:1180px;margin:0 auto;padding:20px 16px'>{}</body></html>",
                        title,
                        styled())
                + "\n";
    }

    @Override
    public String toString() {
        return markup;
    }
}
