package io.ringfire.internal.cuda;

/** A call to the driver, cuDNN or NVRTC failed. The message names the call and the GPU. */
public final class CudaFailureException extends RuntimeException {
    CudaFailureException(String message) {
        super(message);
    }
}
