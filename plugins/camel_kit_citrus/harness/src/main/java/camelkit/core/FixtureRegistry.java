package camelkit.core;

import camelkit.endpoint.EndpointUri;
import camelkit.spi.ServiceFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The fixtures that {@code harness.properties} lists, in its order. */
public final class FixtureRegistry {
    private record Registration(ServiceFixture fixture, List<String> schemes) {}

    /** A call of one fixture. */
    public interface FixtureAction {
        void accept(ServiceFixture fixture) throws Exception;
    }

    private final List<Registration> registrations = new ArrayList<>();

    /** Creates and opens each fixture. One that fails to open is still listed, so that it is closed. */
    void openAll(ExampleContext context, Map<String, String> properties) throws Exception {
        for (String name : context.config.getList("fixtures")) {
            Class<?> type = ReflectionUtils.loadClass(context.config.get("fixture." + name + ".class"));
            ServiceFixture fixture = (ServiceFixture) ReflectionUtils.newInstance(type, context);
            registrations.add(new Registration(fixture, context.config.getList("fixture." + name + ".schemes")));
            fixture.open(properties);
        }
    }

    /** Returns the first fixture that is registered for the scheme of {@code address} and supports it. */
    public Optional<ServiceFixture> findFixture(EndpointUri address) {
        return registrations.stream()
                .filter(registration -> registration.schemes().contains(address.scheme()))
                .map(Registration::fixture)
                .filter(fixture -> fixture.supportsEndpoint(address))
                .findFirst();
    }

    /** Calls {@code function} on every fixture, and returns the results. */
    public <T> List<T> collectResults(Function<ServiceFixture, T> function) {
        return registrations.stream().map(Registration::fixture).map(function).toList();
    }

    public void forEach(FixtureAction action) {
        registrations.forEach(registration -> Unchecked.run(() -> action.accept(registration.fixture())));
    }
}
