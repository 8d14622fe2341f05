package camelkit.core;

import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.util.Map;
import org.apache.camel.Exchange;

/** Reads and sets the variables of an exchange. It uses reflection, since Camel has them only from 4.4. */
public final class ExchangeVariables {
    private ExchangeVariables() {}

    public static JsonObject copyVariables(Exchange exchange) {
        Map<?, ?> variables =
                (Map<?, ?>) Unchecked.call(() -> getMethod("getVariables").invoke(exchange));
        JsonObject json = new JsonObject();
        variables.forEach((name, value) -> json.add(name.toString(), JsonEncoder.encodeValue(value, exchange)));
        return json;
    }

    /** Sets each of {@code variables}, which may be null. An object or an array is set as its JSON text. */
    public static void setVariables(Exchange exchange, JsonObject variables) {
        if (variables == null) {
            return;
        }
        Method setter = getMethod("setVariable", String.class, Object.class);
        for (JsonObject.Member variable : variables) {
            Unchecked.run(() -> setter.invoke(exchange, variable.getName(), decodeValue(variable.getValue())));
        }
    }

    /** Throws if the application's Camel has no exchange variables. */
    static void requireSupport() {
        getMethod("getVariables");
    }

    private static Object decodeValue(JsonValue value) {
        String text = value.isString() ? value.asString() : value.toString();
        if (value.isBoolean() || value.isNumber() && text.matches("-?\\d{1,18}")) {
            return MessageSnapshot.parseScalar(text);
        }
        return value.isNull() ? null : value.isNumber() ? new BigDecimal(text) : text;
    }

    private static Method getMethod(String name, Class<?>... parameterTypes) {
        try {
            return Exchange.class.getMethod(name, parameterTypes);
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException("An example with `variables` needs Camel 4.4 or later");
        }
    }
}
