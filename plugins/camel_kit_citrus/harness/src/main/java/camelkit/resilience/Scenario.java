package camelkit.resilience;

import java.util.List;

/**
 * One fault that is applied to a flow.
 *
 * @param sink the name of the sink with the fault, or ""
 * @param examples the names of the examples that it may run
 * @param skipReason why it cannot run, or ""
 */
public record Scenario(
        String name, String kind, String sink, List<String> examples, String skipReason, boolean needsProcess) {}
