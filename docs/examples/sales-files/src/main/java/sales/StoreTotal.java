package sales;

import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.Exchange;
import org.apache.camel.Message;

/** Adds up the sales of one store. */
public class StoreTotal implements AggregationStrategy {
    @Override
    public Exchange aggregate(Exchange soFar, Exchange next) {
        Message sale = next.getMessage();
        Map<?, ?> earlier = soFar == null
                ? Map.of("sales", 0, "total", BigDecimal.ZERO)
                : soFar.getMessage().getBody(Map.class);

        Map<String, Object> row = new LinkedHashMap<>();
        row.put("store", sale.getHeader("store"));
        row.put("sales", (Integer) earlier.get("sales") + 1);
        row.put("total", ((BigDecimal) earlier.get("total")).add(new BigDecimal(sale.getHeader("amount", String.class))));
        sale.setBody(row);
        return next;
    }
}
