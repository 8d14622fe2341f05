package camelkit.resilience;

import camelkit.core.MessageSnapshot;
import camelkit.resilience.PlannedExample.Action;
import camelkit.resilience.PlannedExample.ActionKind;
import com.eclipsesource.json.JsonObject;
import java.io.File;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Appends hostile characters to the text values of an example's inputs, scripted replies and initial rows. */
final class HostileTextInjector {
    /** The query parameter that {@link #SUFFIX} adds to a URI that it is pasted into. It also marks the suffix. */
    static final String INJECTED_PARAMETER = "zq=";

    static final String VARIABLE = "LEAK";
    static final String SUFFIX = "'\"\u00e9<\\?x&" + INJECTED_PARAMETER + "{{env:" + VARIABLE + "}}";

    static final String PROTOCOL_HEADERS = "(?i)Camel.*|JMS.*|kafka\\..*|Content-.*|Accept.*|Authorization|Host";

    private final Set<String> foundLabels = new LinkedHashSet<>();
    private final Predicate<String> isSelected;
    private final boolean isCalledOverHttp;

    private HostileTextInjector(PlannedExample example, Predicate<String> isSelected) {
        this.isSelected = isSelected;
        isCalledOverHttp = "http".equals(example.setup().get("transport"));
    }

    /** Returns the labels of the text values of {@code example}, such as {@code field note of the input}. */
    static List<String> listLabels(PlannedExample example) {
        HostileTextInjector injector = new HostileTextInjector(example, label -> false);
        example.actions().forEach(injector::injectIntoAction);
        return new ArrayList<>(injector.foundLabels);
    }

    /** Returns {@code example} with {@link #SUFFIX} at the end of each value that has one of {@code labels}. */
    static PlannedExample injectText(PlannedExample example, Collection<String> labels) {
        HostileTextInjector injector = new HostileTextInjector(example, labels::contains);
        return example.withActions(
                example.actions().stream().map(injector::injectIntoAction).toList());
    }

    private Action injectIntoAction(Action action) {
        if (action.kind() == ActionKind.WAIT || action.kind() == ActionKind.RESTART) {
            return action;
        }
        String owner = switch (action.kind()) {
            case BEFORE -> "a row of " + action.target();
            case REPLIES -> "the reply of " + action.target();
            default -> "the input";
        };
        MessageSnapshot message = action.message().copy();
        if (message.bodyType != null && !message.bodyType.equals("binary") && !message.hasObjectBody()) {
            String body = message.getText();
            message.bytes =
                    injectIntoValues(body, TextValue.findInBody(body), owner).getBytes(message.charset);
        }
        if (message.variables != null) {
            message.variables = injectIntoVariables(message.variables, owner);
        }
        if (action.kind() == ActionKind.SOURCE) {
            injectIntoEnvelope(message, owner);
        }
        return action.withMessage(message);
    }

    private JsonObject injectIntoVariables(JsonObject variables, String owner) {
        JsonObject changed = new JsonObject(variables);
        for (JsonObject.Member variable : variables) {
            String text = variable.getValue().isString() ? variable.getValue().asString() : null;
            if (text != null && !TextValue.isEmbeddedDocument(text)) {
                String label = "variable " + variable.getName();
                changed.set(variable.getName(), injectAt(text, text.length(), label, owner, suffix -> suffix));
            }
        }
        return changed;
    }

    private void injectIntoEnvelope(MessageSnapshot input, String owner) {
        String headerSuffix = isCalledOverHttp ? keepEncodable(SUFFIX, StandardCharsets.US_ASCII) : SUFFIX;
        input.headers.replaceAll((name, value) ->
                value instanceof String text && !name.matches(PROTOCOL_HEADERS) && !TextValue.isEmbeddedDocument(text)
                        ? injectAt(text, text.length(), "header " + name, owner, suffix -> headerSuffix)
                        : value);
        input.metadata.computeIfPresent(
                "key", (name, key) -> injectAt(key, key.length(), "the key", owner, suffix -> suffix));
        input.metadata.computeIfPresent("file", (name, file) -> {
            int extensionStart = file.indexOf('.', file.lastIndexOf('/') + 2);
            int offset = extensionStart < 0 ? file.length() : extensionStart;
            return injectAt(file, offset, "the file name", owner, HostileTextInjector::adaptToFileSystem);
        });
        input.metadata.computeIfPresent(
                "path", (name, path) -> injectIntoValues(path, TextValue.findInPath(path), owner));
    }

    private String injectAt(String text, int offset, String label, String owner, UnaryOperator<String> appender) {
        return injectIntoValues(text, List.of(new TextValue(label, offset, offset, appender)), owner);
    }

    private String injectIntoValues(String text, List<TextValue> values, String owner) {
        values.forEach(value -> foundLabels.add(formatLabel(value, owner)));
        return TextValue.appendSuffix(
                text,
                values.stream()
                        .filter(value -> isSelected.test(formatLabel(value, owner)))
                        .toList(),
                SUFFIX);
    }

    private static String formatLabel(TextValue value, String owner) {
        return value.label() + " of " + owner;
    }

    /** Removes the characters that a file name cannot have on this machine. */
    private static String adaptToFileSystem(String suffix) {
        String portableSuffix = suffix.replaceAll(File.separatorChar == '/' ? "\\\\" : "[\\\\\"<:?]", "");
        return keepEncodable(portableSuffix, Charset.forName(System.getProperty("sun.jnu.encoding", "US-ASCII")));
    }

    private static String keepEncodable(String text, Charset charset) {
        return charset.newEncoder().canEncode(text) ? text : text.replaceAll("\\P{ASCII}", "");
    }
}
