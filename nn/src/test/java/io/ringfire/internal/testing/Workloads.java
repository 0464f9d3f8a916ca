package io.ringfire.internal.testing;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.PlanOptions;
import io.ringfire.internal.train.Trainer;
import io.ringfire.internal.train.data.RandomRows;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.ParameterGroup;
import java.util.List;

/** Five jobs with their own optimizers, each on one repeated batch of noise. bench/workload_step.py has their twins. */
public final class Workloads {
    private static final int STEPS = 20;
    private static final int SMALL_BATCH = 8;

    /** The step time is the median of the later half of the steps. */
    public record Result(double firstLoss, double lastLoss, double stepSeconds) {}

    private Workloads() {}

    /** The two towers come with their smallest and their largest head. */
    public static List<String> names() {
        return List.of("lenet", "mobilenetv2", "two-towers", "two-towers-deep", "rawnet", "resnet34");
    }

    /** As one GPU runs it. */
    public static Experiment full(String name) {
        Network network = Networks.named(name);
        return switch (name) {
            case "lenet" -> of(name, Experiment.graph(network, 10, 3, 32, 32), 4);
            case "mobilenetv2" -> of(name, Experiment.graph(network, 10, 3, 32, 32), 512);
            case "two-towers", "two-towers-deep" -> of(name, Experiment.graph(network, 2, 3, 512, 512), 16);
            case "rawnet" -> of(name, Experiment.graph(network, 6112), 50);
            case "resnet34" -> of(name, Experiment.graph(network, 100, 3, 224, 224), 150);
            default -> throw new IllegalArgumentException("the workloads are " + names() + ", not " + name);
        };
    }

    /** With the network narrowed. */
    public static Experiment small(String name) {
        return of(name, TestNetworks.narrow(name), SMALL_BATCH);
    }

    private static Experiment of(String name, Graph graph, int batch) {
        Experiment run = new Experiment(graph, 1, batch);
        run.rows = new RandomRows(graph, batch);
        run.objective = new Objective.Classes(0, 0);
        run.bucketBytes = PlanOptions.DEFAULT.bucketBytes();
        // Each step is an epoch. The end of one costs a wait for the device, which PyTorch's timing has too.
        run.epochs = STEPS;
        run.learningRate = List.of("mobilenetv2", "resnet34").contains(name) ? 0.1 : 1e-3;
        run.optimizer = switch (name) {
            case "lenet", "resnet34" -> Optimizer.sgd().withMomentum(0.9);
            case "mobilenetv2" -> Optimizer.sgd().withWeightDecay(1e-4);
            case "rawnet" ->
                Optimizer.adam()
                        .withAmsgrad(true)
                        .withWeightDecay(1e-4)
                        .withGroup(ParameterGroup.batchNorms().withWeightDecay(0));
            default -> Optimizer.adam();
        };
        return run;
    }

    public static Result run(Experiment experiment, Backend backend, Precision precision) {
        try (Trainer trainer =
                experiment.trainer(new RankContext(backend, precision, Collectives.ALONE, RankControl.NONE))) {
            trainer.run();
            List<EpochResult> steps = trainer.snapshot().snapshot().progress().epochs();
            double[] seconds = steps.stream()
                    .skip(STEPS / 2)
                    .mapToDouble(EpochResult::seconds)
                    .sorted()
                    .toArray();
            return new Result(
                    steps.get(0).train().loss(), steps.get(STEPS - 1).train().loss(), seconds[seconds.length / 2]);
        }
    }
}
