package camelkit.core;

import camelkit.spi.RuntimeAdapter;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** The settings that all tests of a project share, from {@code camelkit/harness.properties}. */
public final class HarnessConfig {
    public static final String LOOPBACK = "127.0.0.1";

    private final Map<String, String> values = loadProperties("camelkit/harness.properties");

    /** Returns the value of {@code key}, or "" if it is not set. */
    public String get(String key) {
        return values.getOrDefault(key, "");
    }

    /** Returns the comma-separated items of {@code key}. */
    public List<String> getList(String key) {
        return splitList(get(key));
    }

    /** Returns the settings whose keys start with {@code prefix}, by the rest of the key. */
    public Map<String, String> getSection(String prefix) {
        return selectByPrefix(values, prefix);
    }

    /** Returns the application's own main class, or "" if the runtime's adapter needs none. */
    public String getMainClass() {
        return get("application.mainClass");
    }

    public RuntimeAdapter createRuntimeAdapter() {
        return (RuntimeAdapter) ReflectionUtils.newInstance(ReflectionUtils.loadClass(get("adapter")));
    }

    public static Path getProjectDirectory() {
        return Path.of(System.getProperty("camelkit.project", "")).toAbsolutePath();
    }

    /** Returns whether the sources and resources are directly in the project's directory, as the Camel CLI has them. */
    boolean hasCliLayout() {
        return get("application.layout").equals("camel-cli");
    }

    public static List<String> splitList(String commaSeparated) {
        return Arrays.stream(commaSeparated.split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    static Map<String, String> selectByPrefix(Map<String, String> settings, String prefix) {
        Map<String, String> section = new LinkedHashMap<>();
        settings.forEach((name, value) -> {
            if (name.startsWith(prefix)) {
                section.put(name.substring(prefix.length()), value);
            }
        });
        return section;
    }

    /** Reads the class path resource {@code name} as UTF-8 properties. A missing resource has none. */
    static Map<String, String> loadProperties(String name) {
        Properties properties = new Properties();
        Unchecked.run(() -> {
            // The threads of a packaged application have a context class loader that does not see the harness.
            InputStream contextInput =
                    Thread.currentThread().getContextClassLoader().getResourceAsStream(name);
            try (InputStream input =
                    contextInput != null ? contextInput : HarnessConfig.class.getResourceAsStream("/" + name)) {
                if (input != null) {
                    properties.load(new InputStreamReader(input, StandardCharsets.UTF_8));
                }
            }
        });
        Map<String, String> values = new HashMap<>();
        properties.forEach((key, value) -> values.put((String) key, (String) value));
        return values;
    }
}
