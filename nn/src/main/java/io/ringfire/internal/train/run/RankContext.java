package io.ringfire.internal.train.run;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.plan.Precision;

/** A rank's surroundings. */
public record RankContext(Backend backend, Precision precision, Collectives collectives, RankControl control) {}
