package camelkit.core;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.PropertiesComponent;
import org.junit.jupiter.api.Test;

class ReflectionUtilsTest {
    @Test
    void missingMemberThrows() {
        assertThrows(IllegalStateException.class, () -> ReflectionUtils.invoke("text", "getDataSource"));
        assertThrows(IllegalStateException.class, () -> ReflectionUtils.readPrivateField("text", "timeoutMap"));
    }

    @Test
    void missingOptionalMethodIsReported() {
        assertNull(ReflectionUtils.getIfPresent("text", "getDataSource"));
        assertFalse(ReflectionUtils.setIfPresent("text", "url", "setUrl"));
    }

    @Test
    void secretResolverThrowsIfEnvironmentCannotBeHidden() {
        Object component = ReflectionUtils.createProxy(PropertiesComponent.class, (proxy, method, arguments) -> null);
        CamelContext camelContext =
                (CamelContext) ReflectionUtils.createProxy(CamelContext.class, (proxy, method, arguments) -> component);
        DummySecretResolver resolver = new DummySecretResolver(List::of);
        Exception failure = assertThrows(IllegalStateException.class, () -> resolver.install(camelContext));
        assertTrue(failure.getMessage().endsWith("has no method setEnvironmentVariableMode"));
    }
}
