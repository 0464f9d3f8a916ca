package io.ringfire.internal.cpu;

import io.ringfire.internal.backend.ForwardingBackend;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.reference.ReferenceBackend;
import java.util.List;

/** The reference backend, used when oneDNN cannot load. Its description gives the reason. */
final class FallbackBackend extends ForwardingBackend {
    private final String reason;

    FallbackBackend(String reason) {
        super(new ReferenceBackend());
        this.reason = reason;
    }

    @Override
    public String description() {
        return super.description() + " (oneDNN cannot load: " + reason + ")";
    }

    @Override
    public List<Precision> precisions() {
        return List.of(Precision.FP32);
    }
}
