package camelkit.spi;

import java.util.List;
import java.util.Map;

/** A runtime whose packaged application can also run as its own process. Any other skips those scenarios. */
public interface ProcessAdapter extends RuntimeAdapter {
    /**
     * Returns the system properties that make a process load {@code routeFiles}, use {@code properties} and listen only
     * on free loopback ports. The arguments are those of {@link #start}.
     */
    Map<String, String> buildProcessProperties(List<String> routeFiles, Map<String, String> properties);

    /** Returns the class that starts the application from the class path if it has no runnable jar, or "". */
    String findMainClass() throws Exception;
}
