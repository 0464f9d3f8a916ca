package io.ringfire.internal.weights;

import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Scaling;
import java.util.Map;

/** A network with all that it needs to score. */
public record TrainedNetwork(Graph graph, Weights weights, Map<String, Scaling> scaling) {}
