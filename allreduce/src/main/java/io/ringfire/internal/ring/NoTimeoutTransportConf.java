package io.ringfire.internal.ring;

import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Properties;
import org.apache.spark.network.util.ConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** The application's transport settings, with Spark's own timeouts and its fallback to plain text turned off. */
final class NoTimeoutTransportConf extends TransportConf {
    private final TransportSettings settings;

    NoTimeoutTransportConf(TransportSettings settings) {
        super("ringfire", new Lookup(settings.conf()));
        this.settings = settings;
    }

    /** Turns off the rule that closes a silent connection; the caller of each wait sets its deadline. */
    @Override
    public int connectionTimeoutMs() {
        return 0;
    }

    /** Closing the connection is what ends a handshake that has run out of time. */
    @Override
    public int authRTTimeoutMs() {
        return Integer.MAX_VALUE;
    }

    @Override
    public boolean encryptionEnabled() {
        return settings.usesAes();
    }

    /** Spark's fallback from AES is to SASL that need not encrypt. */
    @Override
    public boolean saslFallback() {
        return false;
    }

    @Override
    public boolean saslEncryption() {
        return settings.usesSaslEncryption();
    }

    @Override
    public boolean saslServerAlwaysEncrypt() {
        return settings.usesSaslEncryption();
    }

    @Override
    public Properties cryptoConf() {
        return settings.conf().cryptoConf();
    }

    private static final class Lookup extends ConfigProvider {
        private final TransportConf conf;

        Lookup(TransportConf conf) {
            this.conf = conf;
        }

        @Override
        public String get(String name) {
            String value = conf.get(name, null);
            if (value == null) {
                throw new NoSuchElementException(name);
            }
            return value;
        }

        @Override
        public String get(String name, String defaultValue) {
            return conf.get(name, defaultValue);
        }

        /** A TransportConf cannot list its settings. Only {@link NoTimeoutTransportConf#cryptoConf} would ask, and it delegates. */
        @Override
        public Iterable<Map.Entry<String, String>> getAll() {
            return List.of();
        }
    }
}
