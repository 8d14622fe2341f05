package camelkit.process;

import camelkit.resilience.ScenarioPlan;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the harness does in one process of the application.
 *
 * @param number 1 for the first process of a trial, 2 after its first restart, and so on
 * @param storesInputs whether all inputs are stored before the first start, instead of being sent one by one
 * @param heldSinks the sinks that hold their messages until the fault occurs
 * @param progress where the previous process has stopped
 */
record ProcessTask(
        String resourceId,
        Path workDirectory,
        int number,
        List<Participant> participants,
        boolean storesInputs,
        Fault fault,
        List<String> heldSinks,
        Progress progress) {
    /** The system property that has the task as JSON. */
    static final String PROPERTY = "camelkit.process.task";

    /**
     * @param actionCount the number of items of {@code given} that were started
     * @param callCounts the calls that each sink had answered before the last of them, which the source repeats
     */
    record Progress(int actionCount, Map<String, Integer> callCounts) {
        static final Progress NONE = new Progress(0, Map.of());

        JsonObject toJson() {
            JsonObject counts = new JsonObject();
            callCounts.forEach(counts::add);
            return new JsonObject().add("actionCount", actionCount).add("callCounts", counts);
        }

        static Progress fromJson(JsonObject json) {
            Map<String, Integer> callCounts = new LinkedHashMap<>();
            json.get("callCounts")
                    .asObject()
                    .forEach(sink ->
                            callCounts.put(sink.getName(), sink.getValue().asInt()));
            return new Progress(json.get("actionCount").asInt(), callCounts);
        }
    }

    JsonObject toJson() {
        JsonArray flows = new JsonArray();
        participants.forEach(participant -> flows.add(new JsonObject()
                .add("plan", participant.planFile().toString())
                .add("example", participant.example().name())));
        return new JsonObject()
                .add("resourceId", resourceId)
                .add("workDirectory", workDirectory.toString())
                .add("number", number)
                .add("participants", flows)
                .add("storesInputs", storesInputs)
                .add("fault", fault.name())
                .add("heldSinks", Json.array(heldSinks.toArray(String[]::new)))
                .add("progress", progress.toJson());
    }

    /** Parses {@code json}. The participants have no scenarios, which only the test's JVM needs. */
    static ProcessTask fromJson(JsonObject json) {
        return new ProcessTask(
                json.get("resourceId").asString(),
                Path.of(json.get("workDirectory").asString()),
                json.get("number").asInt(),
                json.get("participants").asArray().values().stream()
                        .map(flow -> parseParticipant(flow.asObject()))
                        .toList(),
                json.get("storesInputs").asBoolean(),
                Fault.valueOf(json.get("fault").asString()),
                parseStrings(json.get("heldSinks")),
                Progress.fromJson(json.get("progress").asObject()));
    }

    static List<String> parseStrings(JsonValue array) {
        return array.asArray().values().stream().map(JsonValue::asString).toList();
    }

    private static Participant parseParticipant(JsonObject json) {
        Path planFile = Path.of(json.get("plan").asString());
        ScenarioPlan plan = ScenarioPlan.load(planFile);
        return new Participant(
                planFile, plan, plan.getExample(json.get("example").asString()), List.of());
    }
}
