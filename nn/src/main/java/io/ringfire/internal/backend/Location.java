package io.ringfire.internal.backend;

/** The memory block and byte offset at which a slice starts. */
public record Location(Memory memory, long offset) {}
