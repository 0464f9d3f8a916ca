package io.ringfire.internal.cuda;

/** This process cannot use CUDA. The message, one line, says what is missing, where it was looked for and the remedy. */
public final class CudaUnavailableException extends RuntimeException {
    /** How the message starts on a host with no driver, which is the usual reason. */
    public static final String NO_DRIVER = "the NVIDIA driver (libcuda.so.1) could not be loaded";

    CudaUnavailableException(String message) {
        super(message.strip().replaceAll("\\s*\\R\\s*", " "));
    }
}
