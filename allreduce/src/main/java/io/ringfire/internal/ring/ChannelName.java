package io.ringfire.internal.ring;

/** The independent streams of calls on a ring. Each has its own order, buffers and back-pressure. */
public enum ChannelName {
    BUCKETS(TrafficClass.BULK),
    STATISTICS(TrafficClass.URGENT),
    CONTROL(TrafficClass.URGENT),
    PIPELINE(TrafficClass.BULK);

    private final TrafficClass trafficClass;

    ChannelName(TrafficClass trafficClass) {
        this.trafficClass = trafficClass;
    }

    TrafficClass trafficClass() {
        return trafficClass;
    }
}
