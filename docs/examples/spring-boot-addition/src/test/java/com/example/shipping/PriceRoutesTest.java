package com.example.shipping;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.apache.camel.ProducerTemplate;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest
class PriceRoutesTest {
    @Autowired
    private ProducerTemplate camel;

    @Test
    void aKilogramThatIsBegunCounts() {
        assertEquals(610, camel.requestBodyAndHeader("direct:price", "", "grams", 1001, Integer.class));
    }
}
