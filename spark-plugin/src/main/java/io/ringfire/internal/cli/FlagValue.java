package io.ringfire.internal.cli;

import io.ringfire.internal.common.BadInputException;
import java.util.Arrays;
import java.util.List;

/** A flag's value that has arguments after colons, such as "inverse-time:10000". */
record FlagValue(String flag, String text) {
    String head() {
        return text.split(":", -1)[0];
    }

    List<String> arguments() {
        return Arrays.stream(text.split(":", -1)).skip(1).toList();
    }

    /** Throws unless it has that many arguments. */
    List<String> arguments(int fewest, int most, String form) {
        require(arguments().size() >= fewest && arguments().size() <= most, "its form is " + form);
        return arguments();
    }

    double number(String part) {
        require(part.matches("[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d+)?"), "'" + part + "' is no number");
        return Double.parseDouble(part);
    }

    int[] wholeNumbers(String part) {
        require(part.matches("\\d{1,9}(,\\d{1,9})*"), "'" + part + "' is no list of whole numbers");
        return Arrays.stream(part.split(",", -1)).mapToInt(Integer::parseInt).toArray();
    }

    void require(boolean condition, String fault) {
        BadInputException.require(condition, "%s %s cannot be read: %s", flag, text, fault);
    }
}
