package camelkit.core;

import camelkit.endpoint.EndpointUri;
import camelkit.endpoint.SchemeFamily;
import camelkit.endpoint.SourceDriver;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Route;
import org.apache.camel.model.Model;
import org.apache.camel.model.ProcessorDefinition;

/** Compares the routes of the started application with the design. Each method throws if they disagree. */
final class LoadedRouteChecker {
    /** Two consumers of one address get different messages, or each their own copy, if one of these differs. */
    private static final List<String> SELECTING_OPTIONS = HarnessConfig.splitList(
            "antExclude,antInclude,brokers,clientId,connectionFactory,dataSource,durableSubscriptionName,exclude,"
                    + "excludeExt,fileName,filter,filterFile,folderName,groupId,httpMethodRestrict,include,includeExt,"
                    + "queues,selector,subscriptionName,username");

    private final HarnessConfig config;
    private final CamelContext camelContext;
    private final List<Route> routes;

    LoadedRouteChecker(HarnessConfig config, CamelContext camelContext) {
        this.config = config;
        this.camelContext = camelContext;
        routes = camelContext.getRoutes();
    }

    /**
     * Requires a route from each of the generated files at {@code locations}, and one for the existing flow
     * {@code testedFlowId}, or for each existing flow if that is empty.
     */
    void requireFlowRoutes(List<String> locations, String testedFlowId) {
        for (ExistingFlow flow : ExistingFlow.listAll(config)) {
            if (!testedFlowId.isEmpty() && !testedFlowId.equals(flow.id())) {
                continue;
            }
            EndpointUri source = EndpointUri.of(camelContext.resolvePropertyPlaceholders(flow.source()));
            // Camel merges a direct route into the REST operation that calls it.
            boolean mayBeRest = source.scheme().matches("direct|rest.*");
            if (routes.stream()
                    .noneMatch(route -> route.getId().equals(flow.id())
                            || source.matchesUri(SourceDriver.getSourceUri(route))
                            || mayBeRest && SourceDriver.servesHttp(route))) {
                throw createMissingRouteFailure("the route " + flow.id() + " of " + flow.file());
            }
        }
        // The other adapters pass these files to Camel, which fails if it cannot load one.
        for (String location : config.getMainClass().isEmpty() ? List.<String>of() : locations) {
            if (routes.stream()
                    .noneMatch(route ->
                            location.equals(RouteFileSelector.getLocation(route)) || hasStepAt(route, location))) {
                throw createMissingRouteFailure(location);
            }
        }
        if (routes.isEmpty()) {
            throw createMissingRouteFailure("any route");
        }
    }

    /** Requires a consumer for each of {@code sinks}, by name, that has one in the project's sources. */
    void requireSinkConsumers(Map<String, String> sinks) {
        config.getSection("application.consumer.").forEach((name, file) -> {
            if (sinks.containsKey(name)) {
                EndpointUri sink = EndpointUri.of(camelContext.resolvePropertyPlaceholders(sinks.get(name)));
                if (routes.stream().map(SourceDriver::getSourceUri).noneMatch(sink::matchesUri)) {
                    throw createMissingRouteFailure("the route of " + file + " that consumes from " + sink);
                }
            }
        });
    }

    private boolean hasStepAt(Route route, String location) {
        return streamSteps(route).anyMatch(step -> location.equals(step.getLocation()));
    }

    private Stream<ProcessorDefinition<?>> streamSteps(Route route) {
        Model model = camelContext.getCamelContextExtension().getContextPlugin(Model.class);
        return Stream.ofNullable(model.getRouteDefinition(route.getId())).flatMap(StepLocator::streamTree);
    }

    private IllegalStateException createMissingRouteFailure(String missing) {
        String mainClass = config.getMainClass().isEmpty() ? "" : " (" + config.getMainClass() + ")";
        return new IllegalStateException("The application" + mainClass + " did not load " + missing + "; it loaded "
                + routes.stream().map(Route::getId).limit(20).toList());
    }

    /** Requires that no generated route duplicates one that the project already had. */
    void requireDistinctSources() {
        List<String> flowLocations = config.getList("flows.routes");
        Map<Boolean, List<Route>> routesByIsGenerated = routes.stream()
                .collect(Collectors.partitioningBy(
                        route -> flowLocations.contains(RouteFileSelector.getLocation(route))));
        for (Route generated : routesByIsGenerated.get(true)) {
            for (Route existing : routesByIsGenerated.get(false)) {
                if (isDuplicate(generated, existing)) {
                    throw new IllegalStateException("The new route " + generated.getId()
                            + " would run beside the existing route " + existing.getId() + ", which consumes from "
                            + SourceDriver.getSourceUri(existing));
                }
            }
        }
    }

    private boolean isDuplicate(Route generated, Route existing) {
        EndpointUri source = SourceDriver.getSourceUri(generated);
        EndpointUri other = SourceDriver.getSourceUri(existing);
        // Camel itself rejects a second consumer of these, unless the URI allows one.
        if (!source.scheme().equals(other.scheme()) || source.scheme().matches("direct|seda|disruptor|kamelet")) {
            return false;
        }
        if (source.path().equals(other.path())) {
            return SELECTING_OPTIONS.stream()
                    .allMatch(name -> Objects.equals(
                            source.options().get(name), other.options().get(name)));
        }
        // A timer's name has no effect, so a copy of a route may have another.
        return SchemeFamily.TIMER.contains(source.scheme())
                && source.options().equals(other.options())
                && !Collections.disjoint(collectSinks(generated), collectSinks(existing));
    }

    private Set<String> collectSinks(Route route) {
        return streamSteps(route)
                .filter(step -> step.getShortName().equals("to"))
                .map(step -> String.valueOf(ReflectionUtils.invoke(step, "getEndpointUri")))
                .map(uri -> EndpointUri.of(camelContext.resolvePropertyPlaceholders(uri)))
                .filter(address -> !address.scheme().equals("log"))
                .map(EndpointUri::toString)
                .collect(Collectors.toSet());
    }
}
