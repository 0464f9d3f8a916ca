package io.ringfire.internal.cuda;

/** A cuDNN execution plan, and the engine that it runs. It lasts until its {@link ConvolutionGraph} is closed. */
record ConvolutionPlan(Engine engine, Cudnn.Descriptor descriptor, long workspaceBytes) {}
