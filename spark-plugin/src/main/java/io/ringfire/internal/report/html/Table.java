package io.ringfire.internal.report.html;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Rows under headings. It scrolls where the page is too narrow for it. */
public final class Table<T> {
    private record Field<T>(String heading, String style, Function<T, Object> cell) {}

    private final List<Field<T>> fields = new ArrayList<>();

    public Table<T> text(String heading, Function<T, Object> cell) {
        fields.add(new Field<>(heading, "", cell));
        return this;
    }

    public Table<T> number(String heading, Function<T, Object> cell) {
        fields.add(new Field<>(heading, "rf-number", cell));
        return this;
    }

    public Html of(List<T> rows) {
        return Html.of(
                "<div class='rf-scroll rf-tall'><table class='rf-table'><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>",
                Html.join(fields.stream()
                        .map(field -> Html.of("<th class='{}'>{}</th>", field.style(), field.heading()))),
                Html.join(rows.stream().map(this::row)));
    }

    private Html row(T row) {
        return Html.of(
                "<tr>{}</tr>",
                Html.join(fields.stream()
                        .map(field -> Html.of(
                                "<td class='{}'>{}</td>",
                                field.style(),
                                field.cell().apply(row)))));
    }
}
