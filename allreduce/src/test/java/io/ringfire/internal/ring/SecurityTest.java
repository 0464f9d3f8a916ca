package io.ringfire.internal.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ringfire.internal.ring.RingException.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class SecurityTest {
    static final Map<String, String> AES = Map.of("spark.network.crypto.enabled", "true");
    static final Map<String, String> SASL = Map.of("spark.authenticate.enableSaslEncryption", "true");

    private static final String MARKER = "plain gradients!";

    static TransportSettings settings(Map<String, String> properties, String secret) {
        return TransportSettings.of(properties, "app", secret);
    }

    /** Runs both routes and the driver channel through relays, and checks whether those could read the values. */
    static void checkVisibility(TransportSettings settings, boolean visible) throws IOException {
        for (int repeats : new int[] {4, 10_000}) {
            byte[] values = MARKER.repeat(repeats).getBytes(StandardCharsets.US_ASCII);
            try (Relay relay = new Relay();
                    Group group = Group.relayed(settings, relay, Group.LONG)) {
                group.each(ring -> {
                    ByteBuffer mine = ByteBuffer.allocateDirect(values.length);
                    mine.put(0, values, 0, ring.rank() == 0 ? values.length : 0);
                    ring.channel(ChannelName.BUCKETS).allReduce(mine, SumType.FLOAT32, "gradients");
                    assertThat(mine).isEqualTo(ByteBuffer.wrap(values));
                });
                assertThat(relay.bytesSeen()).isGreaterThan(values.length);
                assertThat(relay.saw(MARKER)).isEqualTo(visible);
            }
        }
        try (Relay relay = new Relay();
                RpcServer server = RpcServer.bind(settings, request -> request);
                RpcClient client = RpcClient.connect(settings, relay.forwardTo(server.address()), Group.LONG)) {
            byte[] request = MARKER.getBytes(StandardCharsets.US_ASCII);
            assertThat(client.ask(request, Group.LONG)).isEqualTo(request);
            assertThat(relay.saw(MARKER)).isEqualTo(visible);
        }
    }

    @Test
    void onlyEncryptionHidesTheValues() throws IOException {
        checkVisibility(settings(Map.of(), "secret"), true);
        checkVisibility(settings(AES, "secret"), false);
        checkVisibility(settings(SASL, "secret"), false);
    }

    @Test
    void aClientWithoutTheSecretIsRefused() {
        for (Map<String, String> properties : List.of(Map.<String, String>of(), AES, SASL)) {
            checkRefused(settings(properties, "secret"), Group.PLAIN);
            checkRefused(settings(properties, "secret"), settings(properties, "guess"));
        }
    }

    @Test
    void theSecretDoesNotAdmitAClientInTheClear() {
        checkRefused(settings(AES, "secret"), settings(Map.of(), "secret"));
        checkRefused(settings(SASL, "secret"), settings(Map.of(), "secret"));
    }

    private static void checkRefused(TransportSettings ours, TransportSettings theirs) {
        try (RpcServer server = RpcServer.bind(ours, request -> request);
                RingEndpoint member = RingEndpoint.bind(ours);
                RingEndpoint outsider = RingEndpoint.bind(theirs)) {
            RpcException rpc = catchThrowableOfType(
                    RpcException.class, () -> RpcClient.connect(theirs, server.address(), Group.LONG));
            assertThat(rpc.reason()).isEqualTo(RpcException.Reason.CONNECTION);
            // Had its handshake been accepted, it would wait for the member to join, and time out.
            Membership claim = new Membership("run", 0, 1, List.of(member.address(), outsider.address()));
            RingException ring = catchThrowableOfType(RingException.class, () -> outsider.join(claim, Group.LONG));
            assertThat(ring.kind()).isEqualTo(Kind.CONNECTION);
            assertThat(ring).hasMessageContaining("secret");
        }
    }

    @Test
    void settingsThatWouldBeUnsafeOrStallAreRefused() {
        assertThatThrownBy(() -> settings(AES, null)).hasMessageContaining("in the clear");
        assertThatThrownBy(() -> settings(SASL, null)).hasMessageContaining("in the clear");
        assertThatThrownBy(() -> settings(Map.of("spark.authenticate", "true"), null))
                .hasMessageContaining("no secret");
        Map<String, String> gcm = new HashMap<>(AES);
        gcm.put("spark.network.crypto.cipher", "AES/GCM/NoPadding");
        for (String version : List.of("3.5.5", "3.5.9-amzn-0", "4.0.4", "4.1.2")) {
            assertThatThrownBy(() -> settings(gcm, "secret").requireSoundCipher(version))
                    .hasMessageContainingAll("stalls", "AES/CTR/NoPadding");
            settings(AES, "secret").requireSoundCipher(version);
        }
        List.of("3.5.10", "4.0.5", "4.1.4", "4.1.10", "4.2.0").forEach(settings(gcm, "secret")::requireSoundCipher);
        assertThat(settings(SASL, "secret").cipherWarning()).get().asString().contains("slower");
        assertThat(settings(AES, "secret").cipherWarning()).isEmpty();
    }

    @Test
    void tlsIsRefusedWhereSparkLacksIt() {
        assumeTrue(!SparkPipeline.supportsTls(), "this Spark has TLS");
        assertThatThrownBy(() -> settings(Map.of("spark.ssl.rpc.enabled", "true"), "secret"))
                .hasMessageContaining("use Spark 4");
    }
}
