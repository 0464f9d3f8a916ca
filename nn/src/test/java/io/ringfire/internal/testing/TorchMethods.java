package io.ringfire.internal.testing;

import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.ParameterGroup;
import io.ringfire.nn.Schedule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The optimizers, groups, clipping, losses, row weights and frozen layers that the fixture script's METHODS hold. */
public final class TorchMethods {
    private static final Map<String, Consumer<Experiment>> ALL = new LinkedHashMap<>();

    static {
        Optimizer amsgrad =
                Optimizer.adam().withBetas(0.9, 0.3).withAmsgrad(true).withWeightDecay(1e-4);
        optimizer("sgd", Optimizer.sgd());
        optimizer("momentum", Optimizer.sgd().withMomentum(0.8).withWeightDecay(0.1));
        optimizer("adam", Optimizer.adam());
        optimizer(
                "adam-tuned",
                Optimizer.adam().withBetas(0.7, 0.9).withEpsilon(1e-2).withWeightDecay(0.1));
        optimizer("adamw", Optimizer.adamW());
        optimizer("amsgrad", amsgrad);
        optimizer(
                "adamw-amsgrad",
                Optimizer.adamW().withBetas(0.9, 0.3).withAmsgrad(true).withWeightDecay(0.2));
        optimizer("sgd-groups", grouped(Optimizer.sgd().withMomentum(0.9)));
        optimizer("adam-groups", grouped(Optimizer.adam()));
        optimizer("adamw-groups", grouped(Optimizer.adamW()));
        optimizer("frozen-start", Optimizer.adamW());
        optimizer("frozen-middle", Optimizer.adamW());
        ALL.put("cosine", run -> run.schedule = Schedule.cosine());
        ALL.put("clipped", run -> run.maxGradientNorm = 0.05);
        ALL.put("not-clipped", run -> run.maxGradientNorm = 50);
        // Row weights come with the fixture's rows.
        ALL.put("weighted", run -> {});
        ALL.put("weighted-clipped-adam", run -> {
            run.optimizer = Optimizer.adam().withEpsilon(1e-2);
            run.maxGradientNorm = 0.05;
        });
        regression("squared", 0);
        regression("huber", 0.7);
        regression("weighted-huber", 0.7);
    }

    private TorchMethods() {}

    public static List<String> names() {
        return List.copyOf(ALL.keySet());
    }

    static Graph graph(String name) {
        Graph tiny = TestNetworks.tiny();
        return switch (name) {
            case "frozen-start" -> tiny.freeze("0").freeze("1");
            case "frozen-middle" -> tiny.freeze("1").freeze("3");
            default -> tiny;
        };
    }

    static void apply(String name, Experiment experiment) {
        ALL.get(name).accept(experiment);
    }

    private static void optimizer(String name, Optimizer optimizer) {
        ALL.put(name, run -> run.optimizer = optimizer);
    }

    private static void regression(String name, double huberDelta) {
        ALL.put(name, run -> run.objective = new Objective.Numbers(huberDelta, TorchFixture.scaling(6)));
    }

    private static Optimizer grouped(Optimizer optimizer) {
        return optimizer
                .withWeightDecay(0.1)
                .withGroup(ParameterGroup.biases().withRateFactor(2).withWeightDecay(0))
                .withGroup(ParameterGroup.batchNorms().withWeightDecay(0.3))
                .withGroup(ParameterGroup.named("5").withRateFactor(0.5));
    }
}
