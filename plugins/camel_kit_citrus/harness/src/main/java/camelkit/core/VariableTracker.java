package camelkit.core;

import camelkit.endpoint.EndpointUri;
import camelkit.endpoint.SchemeFamily;
import com.eclipsesource.json.JsonObject;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.camel.AsyncCallback;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.NamedNode;
import org.apache.camel.Processor;
import org.apache.camel.spi.CamelEvent;
import org.apache.camel.support.EventNotifierSupport;
import org.apache.camel.support.processor.DelegateAsyncProcessor;

/**
 * Relates a message that a test server or a broker has received to the exchange that sent it, since no transport
 * carries variables. It is active only in a test whose example has {@code variables}.
 */
public final class VariableTracker extends EventNotifierSupport {
    /** The id of a call. It is valid as a JMS property, and Camel's header filters pass it. */
    public static final String CALL_HEADER = "HarnessCallId";

    /** A send to an external endpoint or a poll, which has started and not ended. */
    private static final class Call {
        String id;
        Exchange exchange;
        /** The thread that started the call, or the server's thread that handles it. */
        Thread thread = Thread.currentThread();

        JsonObject replyVariables;
    }

    /** The latest call is the first. */
    private final Deque<Call> openCalls = new ArrayDeque<>();
    /** An entry outlives its call, since a broker's message may be recorded later. */
    private final Map<String, JsonObject> variablesByCallId = new HashMap<>();

    private volatile boolean isActive;

    public void install(CamelContext camelContext) {
        ExchangeVariables.requireSupport();
        isActive = true;
        if (!camelContext.getManagementStrategy().getEventNotifiers().contains(this)) {
            camelContext.getManagementStrategy().addEventNotifier(this);
        }
    }

    /** Returns the variables of {@code exchange}, or null if its application has no tracker. */
    public static JsonObject captureVariables(Exchange exchange) {
        boolean isTracked = exchange != null
                && exchange.getContext().getManagementStrategy().getEventNotifiers().stream()
                        .anyMatch(VariableTracker.class::isInstance);
        return isTracked ? ExchangeVariables.copyVariables(exchange) : null;
    }

    @Override
    public void notify(CamelEvent event) {
        if (event instanceof CamelEvent.ExchangeSendingEvent sending
                && isExternal(EndpointUri.of(sending.getEndpoint()))) {
            sending.getExchange().getMessage().setHeader(CALL_HEADER, openCall(sending.getExchange()));
        } else if (event instanceof CamelEvent.ExchangeSentEvent sent
                && isExternal(EndpointUri.of(sent.getEndpoint()))) {
            sent.getExchange().getIn().removeHeader(CALL_HEADER);
            sent.getExchange().getMessage().removeHeader(CALL_HEADER);
            closeCall(sent.getExchange());
        }
    }

    private static boolean isExternal(EndpointUri address) {
        return !SchemeFamily.IN_PROCESS.contains(address.scheme());
    }

    /** Returns {@code target}, wrapped if {@code node} is a poll, for which Camel emits no event. */
    Processor wrapPoll(NamedNode node, Processor target) {
        if (!isActive || !node.getShortName().matches("poll|pollEnrich")) {
            return target;
        }
        return new DelegateAsyncProcessor(target) {
            @Override
            public boolean process(Exchange exchange, AsyncCallback callback) {
                openCall(exchange);
                return processor.process(exchange, isSync -> {
                    closeCall(exchange);
                    callback.done(isSync);
                });
            }
        };
    }

    /** Returns the id of a new call of {@code exchange}. */
    private synchronized String openCall(Exchange exchange) {
        Call call = new Call();
        call.id = String.valueOf(variablesByCallId.size());
        call.exchange = exchange;
        variablesByCallId.put(call.id, ExchangeVariables.copyVariables(exchange));
        openCalls.addFirst(call);
        return call.id;
    }

    private synchronized void closeCall(Exchange exchange) {
        findCall(call -> call.exchange == exchange).ifPresent(call -> {
            openCalls.remove(call);
            ExchangeVariables.setVariables(exchange, call.replyVariables);
        });
    }

    /** Gives {@code message}, which has arrived at a sink, the variables of the exchange that sent it. */
    public synchronized void attachVariables(MessageSnapshot message) {
        Object header = isActive ? message.headers.remove(CALL_HEADER) : null;
        Optional<Call> sender = Optional.empty();
        if (header != null) {
            message.variables = variablesByCallId.get(header.toString());
            sender = findCall(call -> call.id.equals(header.toString()));
        } else if (message.variables == null) {
            // A poll has no message, and an endpoint's options may filter the header.
            sender = findCurrentCall().or(() -> findCall(call -> openCalls.size() == 1));
            sender.ifPresent(call -> message.variables = variablesByCallId.get(call.id));
        }
        sender.ifPresent(call -> {
            call.thread = Thread.currentThread();
            openCalls.remove(call);
            openCalls.addFirst(call);
        });
    }

    /** Sets the variables of {@code reply} when the call that the current thread handles ends. */
    public synchronized void acceptReply(MessageSnapshot reply) {
        if (reply.variables != null) {
            findCurrentCall().ifPresent(call -> call.replyVariables = reply.variables);
        }
    }

    private Optional<Call> findCurrentCall() {
        return findCall(call -> call.thread == Thread.currentThread());
    }

    private Optional<Call> findCall(Predicate<Call> isSelected) {
        return openCalls.stream().filter(isSelected).findFirst();
    }
}
