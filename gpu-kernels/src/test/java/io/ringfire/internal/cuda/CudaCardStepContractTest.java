package io.ringfire.internal.cuda;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.testing.StepContract;
import org.junit.jupiter.api.Tag;

@Tag("gpu")
class CudaCardStepContractTest implements StepContract {
    @Override
    public Backend open() {
        return CudaBackend.open(CudaCardTest.OPTIONS);
    }
}
