package camelkit.spi;

import camelkit.core.ApplicationProperties;
import camelkit.core.HarnessConfig;
import camelkit.core.ReflectionUtils;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** The URL and account of a real server: one that system properties name, or else the design's image in a container. */
public record ServerConnection(String url, String user, String password) {
    public static final String CONTAINER_USER = "root";
    private static final Duration READY_TIMEOUT = Duration.ofSeconds(60);
    private static final Duration RETRY_DELAY = Duration.ofMillis(250);

    /** Opens and closes a connection. */
    public interface ReadinessCheck {
        void connect() throws Exception;
    }

    /**
     * Returns the server for the fixture named {@code kind}.
     *
     * @param port the port inside the container
     * @param formatUrl builds the URL from the container's {@code host:port}
     * @throws FixtureUnavailableException if no server is configured and no container can start
     */
    public static ServerConnection findServer(
            String kind, HarnessConfig config, int port, Function<String, String> formatUrl) {
        String prefix = "camelkit." + kind + ".";
        if (isConfigured(kind)) {
            return new ServerConnection(
                    System.getProperty(prefix + "url"),
                    System.getProperty(prefix + "user", ""),
                    System.getProperty(prefix + "password", ""));
        }
        String image = config.get(kind + ".image");
        String reason = "the design has no " + kind + " service that tests can start";
        if (!image.isEmpty() && port > 0) {
            // Camel-Kit also switches them off when it finds no Docker.
            reason = "Docker does not answer or containers are switched off";
            if (!System.getProperty("camelkit.containers", "").equals("false")) {
                reason = "Docker does not answer";
                Object launcher =
                        ReflectionUtils.newInstance(ReflectionUtils.loadClass("camelkit.spi.ContainerLauncher"));
                if (ReflectionUtils.invoke(
                                launcher, "getOrStartContainer", image, port, config.getSection(kind + ".environment."))
                        instanceof String address) {
                    return new ServerConnection(formatUrl.apply(address), CONTAINER_USER, CONTAINER_USER);
                }
            }
        }
        throw new FixtureUnavailableException("it needs a real " + kind + ": " + reason
                + ", and no server is given (the setting test." + kind + ".url, or -D" + prefix + "url for Maven)");
    }

    private static boolean isConfigured(String kind) {
        return !System.getProperty("camelkit." + kind + ".url", "").isEmpty();
    }

    /** A container's port is open before its server accepts a login, so {@code check} is retried until it passes. */
    public static void waitUntilReady(String kind, ReadinessCheck check) {
        long deadlineNanos = System.nanoTime() + READY_TIMEOUT.toNanos();
        while (!isConfigured(kind)) {
            try {
                check.connect();
                return;
            } catch (Exception e) {
                if (System.nanoTime() > deadlineNanos) {
                    throw new FixtureUnavailableException("its container accepted no connection within "
                            + READY_TIMEOUT.toSeconds() + " seconds: " + e.getMessage());
                }
                LockSupport.parkNanos(RETRY_DELAY.toNanos());
            }
        }
    }

    /** Overrides with this URL each property that matches {@code keyPattern} and {@code valuePattern}. */
    public void replaceUrls(Map<String, String> overrides, String keyPattern, String valuePattern) {
        Map<String, String> properties = new HashMap<>(ApplicationProperties.load());
        properties.putAll(overrides);
        properties.forEach((key, value) -> {
            if (key.matches(keyPattern) && value.matches(valuePattern)) {
                overrides.put(key, url);
            }
        });
    }

    /** Adds the URL, user and password to {@code overrides}, under keys that start with {@code prefix}. */
    public void addProperties(Map<String, String> overrides, String prefix, String urlKey, String userKey) {
        overrides.putAll(Map.of(prefix + urlKey, url, prefix + userKey, user, prefix + "password", password));
    }

    /**
     * Sets the URL and account of a data source or connection factory. Returns whether {@code bean} has a URL setter.
     */
    public boolean configureBean(Object bean) {
        boolean hasUrlSetter = configureUrl(bean);
        ReflectionUtils.setIfPresent(bean, user, "setUsername", "setUser", "setUserName");
        ReflectionUtils.setIfPresent(bean, password, "setPassword");
        return hasUrlSetter;
    }

    /** Sets only the URL of {@code bean}, which keeps its account. Returns whether it has a URL setter. */
    public boolean configureUrl(Object bean) {
        return ReflectionUtils.setIfPresent(
                bean, url, "setJdbcUrl", "setUrl", "setURL", "setBrokerURL", "setRemoteURI");
    }

    @Override
    public String toString() {
        return "a server";
    }
}
