/**
 * Collectives and messages between ranks, and the driver channel's requests, on Spark's network library.
 *
 * <p>From the top down: {@code RingEndpoint} binds and joins; {@code RingChannel} holds the algorithms; {@code SegmentStreamer}
 * moves and checks their segments; {@code FrameRouter} and {@code CreditWindow} hold the buffers, credits and failure state; a
 * {@code Link} carries the frames; and {@code Transport} owns the sockets and threads.
 */
package io.ringfire.internal.ring;
