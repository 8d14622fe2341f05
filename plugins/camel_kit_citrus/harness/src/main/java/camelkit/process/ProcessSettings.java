package camelkit.process;

import camelkit.core.ExampleContext;
import camelkit.spi.ServerProcess;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** The system properties and the environment variables that point a process at the resources of a test. */
record ProcessSettings(Map<String, String> properties, Map<String, String> environment) {
    /** Opens the fixtures of {@code context}, and returns the settings for a process that attaches to them. */
    static ProcessSettings create(ExampleContext context) throws Exception {
        Map<String, String> properties = new HashMap<>(context.buildProcessProperties());
        properties.putAll(ServerProcess.getAttachProperties());
        Map<String, String> environment = new HashMap<>();
        // A generated application does not start without the variables that this file lists, one on each line.
        try (InputStream list =
                Thread.currentThread().getContextClassLoader().getResourceAsStream("required-variables.txt")) {
            new String(list == null ? new byte[0] : list.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("#"))
                    .map(line -> line.strip().split("\\s+")[0])
                    .forEach(variable -> environment.put(variable, context.secrets.getDummyValue(variable)));
        }
        return new ProcessSettings(properties, environment);
    }

    boolean usesH2() {
        return properties.values().stream().anyMatch(value -> value.startsWith("jdbc:h2:"));
    }
}
