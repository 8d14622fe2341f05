package camelkit.core;

import java.util.Comparator;
import java.util.List;

/** A flow whose route was in the project before the design: in {@code file}, which is relative to the project. */
public record ExistingFlow(String id, String file, String source) {
    public static List<ExistingFlow> listAll(HarnessConfig config) {
        return config.getSection("existing.file.").entrySet().stream()
                .map(entry -> new ExistingFlow(
                        entry.getKey(), entry.getValue(), config.get("existing.source." + entry.getKey())))
                .sorted(Comparator.comparing(ExistingFlow::id))
                .toList();
    }

    /** Returns whether the application finds the route itself. A file outside a source set has to be passed to it. */
    boolean isFoundByApplication() {
        return file.startsWith("src/main/") || file.endsWith(".java") && new HarnessConfig().hasCliLayout();
    }
}
