package io.ringfire.internal.cuda;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.train.SelfTest;
import java.util.Map;

/**
 * The first row of bench/gpu-check. It opens the card, runs the known-answer test in each precision and closes the card.
 * It then does all that again, as scoring does after a fit, and prints a line of JSON.
 */
final class CardProbe {
    private CardProbe() {}

    public static void main(String[] arguments) {
        selfTest("opened");
        System.out.println(Json.write(selfTest("reopened")));
    }

    private static Map<String, String> selfTest(String stage) {
        try (CudaBackend backend = CudaBackend.open(CudaCardTest.OPTIONS)) {
            System.err.println(stage + " " + backend.description());
            for (Precision precision : backend.precisions()) {
                double error = SelfTest.checkDevice(backend, precision, 0);
                System.err.printf("a known step is right to %.1e in %s%n", error, precision);
            }
            return Map.of("card", backend.gpu().name(), "description", backend.description());
        }
    }
}
