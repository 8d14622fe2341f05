package camelkit.resilience;

import static camelkit.resilience.HostileTextInjector.INJECTED_PARAMETER;

import camelkit.core.ExceptionChains;
import camelkit.core.MessageSnapshot;
import camelkit.endpoint.EndpointUri;
import camelkit.endpoint.SinkGate;
import camelkit.endpoint.SinkRegistry;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.net.URISyntaxException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.apache.camel.ResolveEndpointFailedException;

/** Finds the signs that a route took message text for syntax. Any other failure is a rejection of the text. */
final class InjectionDetector {
    /** The value that {@code {{env:LEAK}}} has in a test. */
    private static final String LEAKED_VALUE = "dummy-leak";
    /** A syntax error or an unknown column, in H2, MySQL and PostgreSQL. */
    private static final Set<String> SQL_SYNTAX_STATES = Set.of("42000", "42001", "42601", "42S22", "42122", "42703");

    private static final String PARSER_EXCEPTIONS = "JsonParseException|JsonEOFException|StreamReadException"
            + "|UnexpectedEndOfInputException|MalformedJsonException|InvalidJsonException|DeserializationException"
            + "|SAXParseException|Wstx(Unexpected|Parsing|EOF)\\w*Exception";

    enum DefectKind {
        URI("Do not paste message text into the URI of `toD`, `enrich`, `wireTap` or `recipientList`, or into"
                + " CamelHttpUri or CamelHttpQuery. First reject other text, as in `validate: {simple: \"${header.id}"
                + " regex '[A-Za-z0-9_-]+'\"}`. To pass any text over HTTP, use `to` with a constant URI, and set"
                + " CamelHttpPath or CamelHttpQuery from `method: {beanType: java.net.URLEncoder, method:"
                + " \"encode(String.class ${header.id}, String.class 'UTF-8')\"}`."),
        SQL("Do not build the statement from message text. Use `to` with a constant `sql:` statement and `:#name`"
                + " parameters, which take their values from headers or from a Map body."),
        LEAK("Camel resolves `{{...}}` in text on which Simple calls a method, as in `${body.trim()}` or"
                + " `${header.id.trim()}`. Reach the text through the exchange, as in"
                + " `${exchange.getMessage().getBody().trim()}` or `${exchange.getMessage().getHeader('id').trim()}`, or change it in"
                + " a Java bean. Never put message text into a dynamic URI."),
        MALFORMED("Do not build JSON or XML by inserting text into a template. Put the values in a Map and use"
                + " `marshal`, or use XSLT or another step that escapes them.");

        final String fix;

        DefectKind(String fix) {
            this.fix = fix;
        }
    }

    /** @param location the step or the sink, which identifies the defect among those of its kind */
    record Defect(DefectKind kind, String location, String description) {}

    private final List<Defect> defects = new ArrayList<>();
    private final PlannedExample example;

    private InjectionDetector(PlannedExample example) {
        this.example = example;
    }

    /** @param isInputWellFormed whether a parser's failure must come from a document that the route built */
    static List<Defect> findDefects(ExampleRun run, Observation observation, boolean isInputWellFormed) {
        InjectionDetector detector = new InjectionDetector(run.example);
        run.context
                .tracer
                .copyFailedSteps()
                .forEach((failure, step) -> ExceptionChains.listCauses(failure)
                        .forEach(cause -> detector.inspectException(cause, step, isInputWellFormed)));
        run.context.endpoints.descriptionsByUri.keySet().stream()
                .filter(InjectionDetector::containsLeak)
                .forEach(uri ->
                        detector.addDefect(DefectKind.URI, "", "the environment's value reached the URI " + uri));
        observation.arrivals().forEach((name, messages) -> {
            if (!name.equals(SinkRegistry.ERROR)) {
                messages.forEach(message -> detector.inspectMessage(name, message));
            }
        });
        if (run.context.sources.getReply() != null) {
            detector.inspectMessage(SinkRegistry.REPLY, run.context.sources.getReply());
        }
        return detector.defects;
    }

    private void inspectException(Throwable cause, String step, boolean isInputWellFormed) {
        String message = Objects.toString(cause.getMessage(), "");
        String details = (step.isEmpty() ? "" : " at " + step) + ": " + MessageSnapshot.truncate(cause.toString());
        if (cause instanceof SQLException sqlFailure) {
            if (SQL_SYNTAX_STATES.contains(Objects.toString(sqlFailure.getSQLState()))
                    || message.startsWith("Number of parameters mismatch")) {
                addDefect(DefectKind.SQL, step, "an SQL statement broke" + details);
            } else if (message.matches("(?s).*invalid (input syntax for type json|XML content).*")) {
                addDefect(DefectKind.MALFORMED, step, "the database refused a document" + details);
            }
        } else if (cause instanceof ResolveEndpointFailedException
                || cause instanceof URISyntaxException && message.contains(INJECTED_PARAMETER)) {
            addDefect(
                    message.contains("endpoint: sql") ? DefectKind.SQL : DefectKind.URI,
                    step,
                    "the text broke a URI" + details);
        } else if (message.matches("(?is)Property with key \\[[^]]*" + HostileTextInjector.VARIABLE + "].*")) {
            addDefect(DefectKind.LEAK, step, "Camel took the text for a placeholder" + details);
        } else if (isInputWellFormed
                && cause.getClass().getSimpleName().matches(PARSER_EXCEPTIONS)
                && !message.contains("cvc-")) { // a violation of an XML schema is a rejection
            addDefect(DefectKind.MALFORMED, step, "a document that the route built could not be parsed" + details);
        }
    }

    private void inspectMessage(String sinkName, MessageSnapshot message) {
        String subject = sinkName.equals(SinkRegistry.REPLY) ? "the reply" : "`" + sinkName + "`";
        String path = message.metadata.getOrDefault("path", "");
        String summary = SinkGate.abbreviateMessage(message);
        if (containsLeak(EndpointUri.decode(path))
                || path.matches(".*\\?.*&" + INJECTED_PARAMETER + ".*") && message.metadata.containsKey("method")) {
            addDefect(DefectKind.URI, sinkName, "the text changed the URI of the request to " + subject + ": " + path);
        } else if (containsLeak(message.getText() + message.metadata.values() + message.headers.values())) {
            addDefect(
                    DefectKind.LEAK,
                    sinkName,
                    "the value of the environment variable " + HostileTextInjector.VARIABLE + " (" + LEAKED_VALUE
                            + ") reached " + subject + ": " + summary);
        }
        if (PlannedExample.isTable(sinkName)) {
            inspectRow(sinkName, message);
            return;
        }
        for (TextFormat format : TextFormat.values()) {
            if (isBroken(format, message.getText()) && isExpectedFormat(format, sinkName, message)) {
                addDefect(DefectKind.MALFORMED, sinkName, subject + " got malformed " + format + ": " + summary);
            }
        }
    }

    private void inspectRow(String tableName, MessageSnapshot row) {
        if (!row.metadata.containsKey("row")) {
            return;
        }
        for (JsonObject.Member column : Json.parse(row.getText()).asObject()) {
            String text = column.getValue().isString() ? column.getValue().asString() : "";
            if (isBroken(TextFormat.JSON, text)) {
                addDefect(
                        DefectKind.MALFORMED,
                        tableName,
                        "column " + column.getName() + " of " + tableName + " got malformed JSON: " + text);
            }
        }
    }

    private static boolean isBroken(TextFormat format, String text) {
        // A Map that was never marshalled also starts with a brace, but has no quoted name.
        boolean isMapText = format == TextFormat.JSON && !text.matches("(?s)[\\s\\[{]*\".*");
        return format.matchesStart(text)
                && !isMapText
                && text.toLowerCase(Locale.ROOT).contains(INJECTED_PARAMETER)
                && !format.accepts(text);
    }

    /** The example's expected bodies tell a sink's format. Without any, the message's Content-Type does. */
    private boolean isExpectedFormat(TextFormat format, String sinkName, MessageSnapshot message) {
        List<MessageSnapshot> bodies = example.getExpected(sinkName).stream()
                .filter(expected ->
                        expected.bytes.length > 0 && !expected.getText().startsWith("@"))
                .toList();
        return bodies.isEmpty()
                ? Objects.toString(message.headers.get("Content-Type"), "")
                        .toUpperCase(Locale.ROOT)
                        .contains(format.name())
                : bodies.stream().allMatch(expected -> format.accepts(expected.getText()));
    }

    private static boolean containsLeak(String text) {
        return text.toLowerCase(Locale.ROOT).contains(LEAKED_VALUE);
    }

    private void addDefect(DefectKind kind, String location, String description) {
        defects.add(new Defect(kind, location, description));
    }
}
