package io.ringfire.internal.cpu;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Skips a test on a platform for which there is no build of oneDNN. Elsewhere, a failure to load it fails the test. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledOnOs(
        value = OS.LINUX,
        architectures = {"amd64", "aarch64"},
        disabledReason = "it needs oneDNN's Linux builds")
@interface NeedsOneDnn {}
