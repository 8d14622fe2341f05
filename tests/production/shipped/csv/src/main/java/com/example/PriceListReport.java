package com.example;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

import org.apache.camel.Exchange;

/** Accumulates the import report of one file. All state is stored on the exchange. */
public class PriceListReport {

    static final String SUMMARY_PROPERTY = "priceListSummary";
    private static final String ROW_PROPERTY = "priceListRow";

    /**
     * Records the {@code priceListRow} property of {@code exchange} in the import summary.
     * For a valid row, call this method only after the delivery has succeeded.
     *
     * @throws Exception the parser's exception, if the row has the status {@code READ_ERROR}
     */
    public void recordRow(Exchange exchange) throws Exception {
        ImportSummary summary = exchange.getProperty(SUMMARY_PROPERTY, ImportSummary.class);
        Map<?, ?> row = exchange.getProperty(ROW_PROPERTY, Map.class);
        switch ((PriceListParser.RowStatus) row.get(PriceListParser.STATUS_KEY)) {
            case HEADER -> {
                // The header only advances currentLineNumber.
            }
            case VALID -> summary.sentCount++;
            case INVALID -> summary.skippedLineNumbers.add(summary.currentLineNumber);
            case READ_ERROR -> throw (Exception) row.get(PriceListParser.EXCEPTION_KEY);
            case END_OF_FILE -> summary.completed = true;
        }
        summary.currentLineNumber = (Integer) row.get(PriceListParser.NEXT_LINE_NUMBER_KEY);
    }

    /** Mutable state shared by the file's exchange and its sequential split exchanges. */
    static final class ImportSummary {

        private final List<Integer> skippedLineNumbers = new ArrayList<>();
        private int sentCount;
        /** The physical line on which the first unrecorded row starts. */
        private int currentLineNumber = 1;
        private boolean completed;

        /** Returns the e-mail body, with the failure suffix unless {@code completed} is true. */
        @Override
        public String toString() {
            String skippedLines = skippedLineNumbers.isEmpty()
                    ? "none"
                    : skippedLineNumbers.stream().map(Object::toString).collect(Collectors.joining(", "));
            String body = "Sent: " + sentCount + ". Skipped: " + skippedLineNumbers.size()
                    + ". Skipped lines: " + skippedLines + ".";
            return completed ? body : body + " Import failed at line " + currentLineNumber + ".";
        }
    }
}
