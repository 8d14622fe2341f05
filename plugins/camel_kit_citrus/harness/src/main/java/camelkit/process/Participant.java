package camelkit.process;

import camelkit.core.HarnessConfig;
import camelkit.core.MessageSnapshot;
import camelkit.resilience.PlannedExample;
import camelkit.resilience.Scenario;
import camelkit.resilience.ScenarioPlan;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A flow in a process, with the example that it runs and the scenarios that the example goes through. */
record Participant(Path planFile, ScenarioPlan plan, PlannedExample example, List<Scenario> scenarios) {
    /** The {@code setup} headers that describe one flow. The first flow's value is used, and the others lose nothing. */
    private static final String FLOW_SETTINGS = "flow|source|files|gathers";
    /** The {@code setup} headers that are lists, which are concatenated. */
    private static final String LIST_SETTINGS = "routes|expected|tables";

    /** The scenario decides when the process restarts, so the example's own restarts are omitted. */
    Participant {
        example = example.withoutRestarts();
    }

    Participant withScenarios(List<Scenario> otherScenarios) {
        return new Participant(planFile, plan, example, otherScenarios);
    }

    Participant addScenarios(Participant other) {
        return withScenarios(
                Stream.concat(scenarios.stream(), other.scenarios.stream()).toList());
    }

    List<Scenario> listScenarios(Fault fault) {
        return scenarios.stream()
                .filter(scenario -> Fault.forKind(scenario.kind()) == fault)
                .toList();
    }

    String getSetting(String name) {
        return Objects.toString(example.setup().get(name), "");
    }

    /** Returns the input with the most bytes, or an empty one if there is none. */
    MessageSnapshot selectLargestInput() {
        return example.listInputs().stream()
                .max(Comparator.comparing(input -> input.bytes.length))
                .orElseGet(MessageSnapshot::new);
    }

    /** Returns the name under which the journal has the inputs that the source has set aside after a failure. */
    String getFailureSinkName() {
        return "failed inputs of " + plan.flow();
    }

    /** Returns whether the flow sends to the sink or writes the table {@code name}. */
    boolean ownsSink(String name) {
        return example.setup().containsKey("sink." + name) || example.expected().containsKey(name);
    }

    /** Returns whether the example has no wait, so that all its inputs can be stored before the application starts. */
    boolean isTimeIndependent() {
        return example.given().size() == example.listInputs().size();
    }

    /** Returns whether a timer polls a table. No other flow without a durable source has process scenarios. */
    boolean isTablePoller() {
        return !plan.hasDurableSource();
    }

    /** Returns whether this flow and {@code other} have no resource in common, and need the same settings. */
    boolean canShareProcess(Participant other) {
        return Collections.disjoint(listResources(), other.listResources())
                && Stream.concat(example.setup().keySet().stream(), other.example.setup().keySet().stream())
                        .filter(name ->
                                !name.matches(FLOW_SETTINGS + "|" + LIST_SETTINGS + "|mostArrivals|(sink|calls)\\..*"))
                        .allMatch(name -> getSetting(name).equals(other.getSetting(name)));
    }

    /** Returns the route files, tables, sink names and endpoints of the flow. */
    private Set<String> listResources() {
        Set<String> resources = new HashSet<>(HarnessConfig.splitList(getSetting("routes")));
        resources.addAll(HarnessConfig.splitList(getSetting("tables")));
        example.setup().forEach((name, value) -> {
            if (name.matches("source|(sink|calls)\\..*")) {
                resources.add(value.toString().split("\\?")[0]);
            }
            if (name.startsWith("sink.")) {
                resources.add(name);
            }
        });
        return resources;
    }

    /** Returns the {@code setup} headers of a process that runs all {@code participants}. */
    static Map<String, Object> mergeSettings(List<Participant> participants) {
        Map<String, Object> settings = new LinkedHashMap<>(Map.of("process", "true"));
        for (Participant participant : participants) {
            participant.example.setup().forEach(settings::putIfAbsent);
            if (participant != participants.get(0)) {
                settings.put("calls." + participant.plan.flow(), participant.getSetting("source"));
            }
        }
        for (String name : LIST_SETTINGS.split("\\|")) {
            settings.put(
                    name,
                    participants.stream()
                            .flatMap(each -> HarnessConfig.splitList(each.getSetting(name)).stream())
                            .collect(Collectors.joining(",")));
        }
        settings.put(
                "mostArrivals",
                participants.stream()
                        .mapToInt(
                                each -> Integer.parseInt(each.getSetting("mostArrivals")) * 2) // inputs are redelivered
                        .sum());
        return settings;
    }
}
