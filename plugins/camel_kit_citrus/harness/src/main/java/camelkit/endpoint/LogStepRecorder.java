package camelkit.endpoint;

import camelkit.core.ExampleContext;
import camelkit.core.MessageSnapshot;
import camelkit.core.VariableTracker;
import java.util.Locale;
import java.util.Optional;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Route;
import org.apache.camel.model.LogDefinition;
import org.apache.camel.support.ExchangeHelper;
import org.apache.camel.support.MessageHelper;

/** Records the text and the level of a {@code log} step at the design's sink {@code log:step:ROUTE_ID}. */
public final class LogStepRecorder {
    private static final String PREFIX = "log:step:";

    private LogStepRecorder() {}

    /** Records what {@code step} writes for {@code exchange}, if the design has the sink. */
    public static void recordText(ExampleContext context, LogDefinition step, Exchange exchange) {
        if (context.getSettings("sink.").values().stream().noneMatch(uri -> uri.startsWith(PREFIX))) {
            return;
        }
        CamelContext camelContext = exchange.getContext();
        String routeId = ExchangeHelper.getRouteId(exchange);
        Route route = camelContext.getRoute(routeId);
        String name =
                route == null ? routeId : context.sources.findFlowId(route).orElse(routeId);
        context.findDeclaredSink(EndpointUri.of(PREFIX + name))
                .filter(sink -> context.getSetting("sink." + sink.name).startsWith(PREFIX))
                .ifPresent(sink -> evaluateText(step, exchange).ifPresent(sink::recordMessage));
    }

    /** Returns the message of {@code exchange} with the text of {@code step} as its body, unless the step will fail. */
    private static Optional<MessageSnapshot> evaluateText(LogDefinition step, Exchange exchange) {
        CamelContext camelContext = exchange.getContext();
        Message message = exchange.getMessage().copy();
        try {
            String template = camelContext.resolvePropertyPlaceholders(step.getMessage());
            message.setBody(camelContext
                    .resolveLanguage("simple")
                    .createExpression(template)
                    .evaluate(exchange, String.class));
        } catch (RuntimeException failure) {
            return Optional.empty(); // the step itself reports it
        } finally {
            MessageHelper.resetStreamCache(exchange.getMessage());
        }
        MessageSnapshot snapshot = MessageSnapshot.fromCamelMessage(message);
        snapshot.variables = VariableTracker.captureVariables(exchange);
        return Optional.of(snapshot.withMetadata("level", resolveLevel(camelContext, step.getLoggingLevel())));
    }

    /** Returns the name of the log level that {@code option} selects. It may be null or a placeholder. */
    static String resolveLevel(CamelContext camelContext, Object option) {
        return option == null
                ? "INFO"
                : camelContext.resolvePropertyPlaceholders(option.toString()).toUpperCase(Locale.ROOT);
    }
}
