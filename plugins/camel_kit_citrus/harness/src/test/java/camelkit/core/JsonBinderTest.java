package camelkit.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.camel.util.json.Jsoner;
import org.junit.jupiter.api.Test;

class JsonBinderTest {
    record Booking(int seats, BigDecimal price, LocalDate date, Set<DayOfWeek> days, Map<String, Object> extras) {}

    static final class Basket {
        private final List<Line> lines;

        Basket(List<Line> lines) {
            this.lines = lines;
        }
    }

    static final class Line {
        private Basket basket;
        private int quantity = 1;
        private long[] codes;
    }

    private static Object bindJson(String json, Class<?> type) throws Exception {
        return JsonBinder.bindBody(Jsoner.deserialize(json.replace('\'', '"')), type);
    }

    @Test
    void listBecomesRecords() throws Exception {
        String json = "[{'price': 1.50, 'date': '2026-03-01', 'days': ['MONDAY'], 'extras': {'bags': 2}}]";
        Booking expected = new Booking(
                0, new BigDecimal("1.50"), LocalDate.of(2026, 3, 1), Set.of(DayOfWeek.MONDAY), Map.of("bags", 2));
        assertEquals(List.of(expected), bindJson(json, Booking.class));
    }

    @Test
    void omittedFieldKeepsDefaultOrRefersToEnclosingObject() throws Exception {
        Basket basket = (Basket) bindJson("{'lines': [{'codes': [7]}]}", Basket.class);
        Line line = basket.lines.get(0);
        assertSame(basket, line.basket);
        assertEquals(1, line.quantity);
        assertEquals(7, line.codes[0]);
    }

    @Test
    void unknownFieldIsRejected() {
        Exception error = assertThrows(IllegalArgumentException.class, () -> bindJson("{'items': []}", Basket.class));
        assertTrue(error.getMessage().endsWith("has no field items; it has [lines]"), error.getMessage());
    }
}
