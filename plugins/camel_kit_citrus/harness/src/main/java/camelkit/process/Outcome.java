package camelkit.process;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.util.List;

/**
 * The state at which the harness in a process has stopped working on its task.
 *
 * @param reason for FINISHED, what is not proven, or ""; for any other state but HELD, the cause
 * @param heldSinks the sinks that hold a message
 * @param sourceDeadLetterCount the inputs that the sources have set aside
 */
record Outcome(
        State state, String reason, List<String> heldSinks, ProcessTask.Progress progress, int sourceDeadLetterCount) {
    enum State {
        /** A sink holds a message, and nothing else can make progress. */
        HELD,
        /** Every input is processed, and the journal has the final state of the sinks. */
        FINISHED,
        /** The scenario cannot be applied to this flow. */
        SKIPPED,
        /** A server is missing. */
        UNAVAILABLE,
        OUT_OF_MEMORY,
        /** An aggregate of a large file's parts would exhaust the heap. */
        AGGREGATE_TOO_LARGE,
        FAILED
    }

    static Outcome of(State state, String reason) {
        return new Outcome(state, reason, List.of(), ProcessTask.Progress.NONE, 0);
    }

    JsonObject toJson() {
        return new JsonObject()
                .add("state", state.name())
                .add("reason", reason)
                .add("heldSinks", Json.array(heldSinks.toArray(String[]::new)))
                .add("progress", progress.toJson())
                .add("sourceDeadLetterCount", sourceDeadLetterCount);
    }

    static Outcome fromJson(JsonObject json) {
        return new Outcome(
                State.valueOf(json.get("state").asString()),
                json.get("reason").asString(),
                ProcessTask.parseStrings(json.get("heldSinks")),
                ProcessTask.Progress.fromJson(json.get("progress").asObject()),
                json.get("sourceDeadLetterCount").asInt());
    }
}
