package io.ringfire.internal.graph;

import java.util.List;

/** An op that the planner and the ONNX export have a rule for. The set is closed, so that a test catches a missing rule. */
public sealed interface PrimitiveOp extends Op
        permits InputOp,
                ParameterOp,
                ConstantOp,
                IotaOp,
                PointwiseOp,
                StopGradientOp,
                ReshapeOp,
                PermuteOp,
                SliceOp,
                PadOp,
                ConcatenateOp,
                ReduceOp,
                MatmulOp,
                TakeOp,
                DropoutOp,
                KernelOp {
    @Override
    default Term expand(List<Term> inputs) {
        return new Term(this, inputs);
    }

    /** Whether a gradient flows back to that input. */
    default boolean isDifferentiable(int input) {
        return true;
    }
}
