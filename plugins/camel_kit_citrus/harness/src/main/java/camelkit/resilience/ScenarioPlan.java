package camelkit.resilience;

import camelkit.core.MessageSnapshot;
import camelkit.core.Unchecked;
import camelkit.endpoint.EndpointUri;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.citrusframework.message.DefaultMessage;

/**
 * The fault scenarios of one flow, as {@code camel_kit_citrus.resilience.plan} generates them.
 *
 * @param delivery the flow's guarantee, or "" if it has none
 * @param hasDurableSource whether the source keeps a failed message and delivers it again
 * @param dropsInput whether an example expects neither an output nor an error
 * @param retryCount how often the flow retries a failed send; negative for more often than an outage lasts
 */
public record ScenarioPlan(
        String flow,
        String delivery,
        boolean hasDurableSource,
        boolean dropsInput,
        int retryCount,
        List<Scenario> scenarios,
        List<PlannedSink> sinks,
        List<JsonObject> examples) {
    public static ScenarioPlan load(Path file) {
        JsonObject plan =
                Json.parse(Unchecked.call(() -> Files.readString(file))).asObject();
        return new ScenarioPlan(
                plan.get("flow").asString(),
                plan.get("delivery").asString(),
                plan.get("hasDurableSource").asBoolean(),
                plan.get("dropsInput").asBoolean(),
                plan.get("retryCount").asInt(),
                parseList(plan.get("scenarios"), ScenarioPlan::parseScenario),
                parseList(plan.get("sinks"), ScenarioPlan::parseSink),
                parseList(plan.get("examples"), Function.identity()));
    }

    public Optional<Scenario> findScenario(String name) {
        return scenarios.stream().filter(each -> each.name().equals(name)).findFirst();
    }

    public Optional<PlannedSink> findSink(String name) {
        return sinks.stream().filter(each -> each.name().equals(name)).findFirst();
    }

    public PlannedSink getSink(String name) {
        return findSink(name).orElseThrow();
    }

    /** Parses the example {@code name}, and reads its body files. */
    public PlannedExample getExample(String name) {
        return parseExample(examples.stream()
                .filter(each -> each.get("name").asString().equals(name))
                .findFirst()
                .orElseThrow());
    }

    public boolean acceptsLoss() {
        return delivery.equals("at-most-once");
    }

    public boolean isExactlyOnce() {
        return delivery.equals("exactly-once");
    }

    private static Scenario parseScenario(JsonObject scenario) {
        return new Scenario(
                scenario.get("name").asString(),
                scenario.get("kind").asString(),
                scenario.get("sink").asString(),
                parseNames(scenario.get("examples")),
                scenario.get("skipReason").asString(),
                scenario.get("needsProcess").asBoolean());
    }

    private static PlannedSink parseSink(JsonObject sink) {
        return new PlannedSink(
                sink.get("name").asString(),
                sink.get("scheme").asString(),
                sink.get("isSql").asBoolean(),
                PlannedSink.Role.valueOf(toConstantName(sink.get("role").asString())),
                sink.get("acceptsLoss").asBoolean(),
                sink.get("hasHandledFailure").asBoolean(),
                sink.get("hasReplyBody").asBoolean(),
                sink.get("isFallback").asBoolean(),
                parseMessage(sink.get("refusal")),
                sink.get("hangMillis").asLong());
    }

    /** Parses an example, whose first action is {@code setup}. */
    private static PlannedExample parseExample(JsonObject example) {
        List<JsonObject> actions = parseList(example.get("actions"), Function.identity());
        Map<String, List<MessageSnapshot>> expected = new LinkedHashMap<>();
        for (JsonObject.Member sink : example.get("expected").asObject()) {
            List<MessageSnapshot> messages = new ArrayList<>();
            for (JsonObject item : parseList(sink.getValue(), Function.identity())) {
                messages.addAll(Collections.nCopies(item.get("times").asInt(), parseMessage(item.get("message"))));
            }
            expected.put(sink.getName(), messages);
        }
        return new PlannedExample(
                example.get("name").asString(),
                parseMessage(actions.get(0).get("message")).headers,
                actions.stream().skip(1).map(ScenarioPlan::parseAction).toList(),
                expected,
                parseNames(example.get("failingSinks")));
    }

    private static PlannedExample.Action parseAction(JsonObject action) {
        String[] kindAndTarget = action.get("endpoint").asString().split("\\.", 2);
        return new PlannedExample.Action(
                PlannedExample.ActionKind.valueOf(toConstantName(kindAndTarget[0])),
                kindAndTarget.length == 2 ? EndpointUri.decode(kindAndTarget[1]) : "",
                parseMessage(action.get("message")));
    }

    /** Parses a message in the format of a Citrus test. {@code node} is null for an empty message. */
    private static MessageSnapshot parseMessage(JsonValue node) {
        JsonObject parts = node == null ? new JsonObject() : node.asObject();
        JsonValue body = parts.get("body");
        DefaultMessage message = new DefaultMessage(
                body == null ? "" : body.asObject().get("data").asString());
        if (parts.get("headers") != null) {
            for (JsonObject header : parseList(parts.get("headers"), Function.identity())) {
                message.setHeader(
                        header.get("name").asString(), header.get("value").asString());
            }
        }
        return MessageSnapshot.fromCitrusMessage(message);
    }

    private static <T> List<T> parseList(JsonValue array, Function<JsonObject, T> parseItem) {
        return array.asArray().values().stream()
                .map(JsonValue::asObject)
                .map(parseItem)
                .toList();
    }

    private static List<String> parseNames(JsonValue array) {
        return array.asArray().values().stream().map(JsonValue::asString).toList();
    }

    private static String toConstantName(String name) {
        return name.toUpperCase(Locale.ROOT).replace('-', '_');
    }
}
