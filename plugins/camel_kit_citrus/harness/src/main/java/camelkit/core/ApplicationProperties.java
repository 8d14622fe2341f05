package camelkit.core;

import java.io.InputStream;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads the application's own configuration files. */
public final class ApplicationProperties {
    private ApplicationProperties() {}

    /** Returns the properties outside any profile. Camel Main reads no YAML configuration. */
    public static Map<String, String> load() {
        Map<String, String> properties = new HashMap<>();
        if (!new HarnessConfig().get("adapter").endsWith(".CamelMainAdapter")) {
            loadYaml("application.yaml", properties);
            loadYaml("application.yml", properties);
        }
        properties.putAll(HarnessConfig.loadProperties("application.properties"));
        return properties;
    }

    private static void loadYaml(String resource, Map<String, String> properties) {
        Unchecked.run(() -> {
            try (InputStream input =
                    Thread.currentThread().getContextClassLoader().getResourceAsStream(resource)) {
                if (input != null) {
                    Iterator<Node> documents =
                            new Yaml().composeAll(new UnicodeReader(input)).iterator();
                    flattenNode("", documents.hasNext() ? documents.next() : null, properties);
                }
            }
        });
    }

    private static void flattenNode(String key, Node node, Map<String, String> properties) {
        if (node instanceof MappingNode mapping) {
            for (NodeTuple entry : mapping.getValue()) {
                String name = getText(entry.getKeyNode());
                flattenNode(key.isEmpty() ? name : key + "." + name, entry.getValueNode(), properties);
            }
        } else if (node != null) {
            properties.put(key, getText(node));
        }
    }

    private static String getText(Node node) {
        if (node instanceof SequenceNode list) {
            return String.join(
                    ",",
                    list.getValue().stream().map(ApplicationProperties::getText).toList());
        }
        return node instanceof ScalarNode scalar ? scalar.getValue() : "";
    }
}
