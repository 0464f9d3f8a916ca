package io.ringfire.internal.cuda;

import static java.util.stream.Collectors.joining;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * One of cuDNN's engines and the values of its knobs. For one convolution, card and cuDNN release, that fixes the kernels.
 *
 * @param index cuDNN's global index
 * @param knobs by {@code cudnnBackendKnobType_t}
 */
record Engine(long index, Map<Integer, Long> knobs) {
    Engine {
        knobs = Collections.unmodifiableMap(new TreeMap<>(knobs));
    }

    /** The inverse of {@link #toString}. */
    static Engine parse(String text) {
        if (!text.matches("eng\\d{1,9}(_k\\d{1,9}=-?\\d{1,18})*")) {
            throw new IllegalArgumentException("'" + text + "' does not name a cuDNN engine, as 'eng62_k2=1' would");
        }
        String[] numbers = text.substring("eng".length()).split("_k|=", -1);
        Map<Integer, Long> knobs = new TreeMap<>();
        for (int i = 1; i < numbers.length; i += 2) {
            knobs.put(Integer.parseInt(numbers[i]), Long.parseLong(numbers[i + 1]));
        }
        return new Engine(Long.parseLong(numbers[0]), knobs);
    }

    /** As in {@code eng62_k2=1_k13=0}. Checkpoints store this form. */
    @Override
    public String toString() {
        return knobs.entrySet().stream()
                .map(knob -> "_k" + knob.getKey() + "=" + knob.getValue())
                .collect(joining("", "eng" + index, ""));
    }
}
