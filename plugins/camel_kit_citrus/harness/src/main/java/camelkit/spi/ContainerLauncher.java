package camelkit.spi;

import java.util.HashMap;
import java.util.Map;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.DockerImageName;

/** Starts each image once for all tests. Testcontainers removes it when the JVM ends. */
final class ContainerLauncher {
    private static final Map<String, String> STARTED_ADDRESSES = new HashMap<>();

    /** Returns the {@code host:port} of a container of {@code image}, or null if Docker is unavailable. */
    String getOrStartContainer(String image, int port, Map<String, String> environment) {
        String key = image + " " + port + " " + environment;
        synchronized (STARTED_ADDRESSES) {
            if (!STARTED_ADDRESSES.containsKey(key)) {
                STARTED_ADDRESSES.put(
                        key,
                        DockerClientFactory.instance().isDockerAvailable()
                                ? startContainer(image, port, environment)
                                : null);
            }
            return STARTED_ADDRESSES.get(key);
        }
    }

    private static String startContainer(String image, int port, Map<String, String> environment) {
        GenericContainer<?> container = new GenericContainer<>(DockerImageName.parse(image));
        container.addExposedPort(port);
        environment.forEach(container::addEnv);
        container.start();
        return container.getHost() + ":" + container.getMappedPort(port);
    }
}
