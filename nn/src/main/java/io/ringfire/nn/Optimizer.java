package io.ringfire.nn;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.planner.layout.UpdateRule;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How gradients change the weights, as in PyTorch. Immutable: each {@code with} method returns a changed copy. */
public final class Optimizer implements Serializable {
    private static final long serialVersionUID = 1L;

    private final UpdateRule rule;

    private Optimizer(UpdateRule rule) {
        this.rule = rule;
    }

    /** SGD, with no momentum and no weight decay. */
    public static Optimizer sgd() {
        return of(UpdateRule.Kind.SGD);
    }

    /** Adam, with betas 0.9 and 0.999, epsilon 1e-8 and no weight decay. Rates near 0.001 suit it. */
    public static Optimizer adam() {
        return of(UpdateRule.Kind.ADAM);
    }

    /** Adam with a weight decay, 0.01 unless set, that shrinks the weights directly and not through the gradient. */
    public static Optimizer adamW() {
        return of(UpdateRule.Kind.ADAMW).withWeightDecay(0.01);
    }

    /** For SGD. A momentum of 0 also turns Nesterov's method off. */
    public Optimizer withMomentum(double momentum) {
        return sgdWith(momentum, nesterov() && momentum != 0);
    }

    /** For SGD with momentum. */
    public Optimizer withNesterov(boolean nesterov) {
        return sgdWith(momentum(), nesterov);
    }

    /** For Adam and AdamW: how much of the old means of the gradient and of its square each step keeps. */
    public Optimizer withBetas(double first, double second) {
        return adamWith(new UpdateRule.Moments(
                first, second, moments().epsilon(), moments().amsgrad()));
    }

    /** For Adam and AdamW. */
    public Optimizer withEpsilon(double epsilon) {
        return adamWith(new UpdateRule.Moments(
                moments().beta1(), moments().beta2(), epsilon, moments().amsgrad()));
    }

    /** For Adam and AdamW: divides by the largest mean square so far. */
    public Optimizer withAmsgrad(boolean amsgrad) {
        return adamWith(new UpdateRule.Moments(
                moments().beta1(), moments().beta2(), moments().epsilon(), amsgrad));
    }

    /** SGD and Adam add this multiple of each weight to its gradient; AdamW takes it, times the rate, off the weight. */
    public Optimizer withWeightDecay(double weightDecay) {
        return with(weightDecay, rule.groups());
    }

    /** Gives some weights settings of their own. Where groups set the same thing for a weight, the later one holds. */
    public Optimizer withGroup(ParameterGroup group) {
        return with(
                weightDecay(),
                Stream.concat(rule.groups().stream(), Stream.of(group.group)).toList());
    }

    /**
     * Follows the sum of the rows' losses, and not their mean, as {@code reduction="sum"} does. Reports still give the mean.
     *
     * <p><b>Experimental:</b> made for the speednet benchmark. It stays in the API, but is tested on little else.
     */
    public Optimizer withSummedLoss(boolean summed) {
        return new Optimizer(new UpdateRule(
                rule.kind(), momentum(), nesterov(), rule.moments(), weightDecay(), rule.groups(), summed));
    }

    public double momentum() {
        return rule.momentum();
    }

    public boolean nesterov() {
        return rule.nesterov();
    }

    public double weightDecay() {
        return rule.weightDecay();
    }

    public static Optimizer fromJson(String json) {
        return new Optimizer(Json.read(json, UpdateRule.class, "the optimizer"));
    }

    public String toJson() {
        return Json.write(rule);
    }

    private static Optimizer of(UpdateRule.Kind kind) {
        return new Optimizer(new UpdateRule(kind, 0, false, null, 0, List.of(), false));
    }

    private UpdateRule.Moments moments() {
        return Objects.requireNonNullElse(rule.moments(), UpdateRule.Moments.DEFAULT);
    }

    private Optimizer sgdWith(double momentum, boolean nesterov) {
        return new Optimizer(new UpdateRule(
                rule.kind(), momentum, nesterov, rule.moments(), weightDecay(), rule.groups(), rule.summedLoss()));
    }

    private Optimizer adamWith(UpdateRule.Moments moments) {
        return new Optimizer(new UpdateRule(
                rule.kind(), momentum(), nesterov(), moments, weightDecay(), rule.groups(), rule.summedLoss()));
    }

    private Optimizer with(double weightDecay, List<UpdateRule.Group> groups) {
        return new Optimizer(new UpdateRule(
                rule.kind(), momentum(), nesterov(), rule.moments(), weightDecay, groups, rule.summedLoss()));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Optimizer optimizer && rule.equals(optimizer.rule);
    }

    @Override
    public int hashCode() {
        return rule.hashCode();
    }

    @Override
    public String toString() {
        return toJson();
    }
}
