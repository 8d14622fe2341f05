package com.example;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.regex.Pattern;

import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;

/** Parses and validates a price list, one CSV record at a time. */
public class PriceListParser {

    /** Row key: the map to deliver as JSON. Present only for a valid row. */
    static final String PAYLOAD_KEY = "payload";
    /** Row key: the {@link RowStatus}. */
    static final String STATUS_KEY = "status";
    /** Row key: the physical line on which the next record starts. */
    static final String NEXT_LINE_NUMBER_KEY = "nextLineNumber";
    /** Row key: the exception of a row with the status {@code READ_ERROR}. */
    static final String EXCEPTION_KEY = "exception";

    enum RowStatus { HEADER, VALID, INVALID, READ_ERROR, END_OF_FILE }

    private static final int EXPECTED_FIELD_COUNT = 3;
    private static final int EOF = -1;
    private static final byte[] UTF8_BOM = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};
    private static final Pattern PRICE_PATTERN =
            Pattern.compile("-?([0-9]+|[1-9][0-9]{0,2}([.][0-9]{3})+)(,[0-9]+)?");

    /**
     * Stores an empty import summary on {@code exchange} and returns a lazy iterator over the
     * records of its body. The last element has the status {@code END_OF_FILE} or {@code READ_ERROR}.
     */
    public Iterator<Map<String, Object>> parseRows(Exchange exchange) throws InvalidPayloadException {
        exchange.setProperty(PriceListReport.SUMMARY_PROPERTY, new PriceListReport.ImportSummary());
        return new RowIterator(exchange.getMessage().getMandatoryBody(InputStream.class));
    }

    /**
     * Returns read errors as elements, so that splitter lookahead cannot fail the import before
     * the preceding rows are delivered. Decodes each field separately, so that invalid UTF-8 is
     * attributed to the row that contains it. The splitter closes the iterator.
     */
    private static final class RowIterator implements Iterator<Map<String, Object>>, Closeable {

        private final BufferedInputStream input;
        private final CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
        private final ByteArrayOutputStream fieldBuffer = new ByteArrayOutputStream();
        private int lineNumber = 1;
        private boolean headerRead;
        private boolean exhausted;

        RowIterator(InputStream source) {
            input = new BufferedInputStream(source);
        }

        @Override
        public boolean hasNext() {
            return !exhausted;
        }

        @Override
        public Map<String, Object> next() {
            if (exhausted) {
                throw new NoSuchElementException("No record remains at line " + lineNumber);
            }
            try {
                return readRow();
            } catch (IOException | RuntimeException exception) {
                exhausted = true;
                Map<String, Object> row = createRow(RowStatus.READ_ERROR);
                row.put(EXCEPTION_KEY, exception);
                return row;
            }
        }

        @Override
        public void close() throws IOException {
            exhausted = true;
            input.close();
        }

        private Map<String, Object> readRow() throws IOException {
            if (!headerRead) {
                headerRead = true;
                skipBom();
                readFields();
                return createRow(RowStatus.HEADER);
            }
            if (peekByte() == EOF) {
                close();
                return createRow(RowStatus.END_OF_FILE);
            }
            List<String> fields = readFields();
            if (fields.size() != EXPECTED_FIELD_COUNT
                    || fields.get(0).isBlank()
                    || !PRICE_PATTERN.matcher(fields.get(2)).matches()) {
                return createRow(RowStatus.INVALID);
            }
            Map<String, Object> payload = new LinkedHashMap<>();
            payload.put("sku", fields.get(0));
            payload.put("description", fields.get(1));
            payload.put("price", new BigDecimal(fields.get(2).replace(".", "").replace(',', '.')));
            Map<String, Object> row = createRow(RowStatus.VALID);
            row.put(PAYLOAD_KEY, payload);
            return row;
        }

        private Map<String, Object> createRow(RowStatus status) {
            Map<String, Object> row = new LinkedHashMap<>();
            row.put(STATUS_KEY, status);
            row.put(NEXT_LINE_NUMBER_KEY, lineNumber);
            return row;
        }

        /** Reads one record, including its CRLF or LF terminator. */
        private List<String> readFields() throws IOException {
            List<String> fields = new ArrayList<>();
            int terminator;
            do {
                fieldBuffer.reset();
                terminator = consumeByte('"') ? readQuotedField() : readUnquotedField();
                fields.add(decodeField());
            } while (terminator == ';');
            if (terminator == '\n') {
                lineNumber++;
            }
            return fields;
        }

        /** Reads an unquoted field into {@code fieldBuffer} and returns its terminator. */
        private int readUnquotedField() throws IOException {
            int currentByte = readNormalizedByte();
            while (!isFieldTerminator(currentByte)) {
                fieldBuffer.write(currentByte);
                currentByte = readNormalizedByte();
            }
            return currentByte;
        }

        /** Reads from after the opening quote into {@code fieldBuffer} and returns the terminator. */
        private int readQuotedField() throws IOException {
            int startLineNumber = lineNumber;
            while (true) {
                int currentByte = input.read();
                if (currentByte == EOF) {
                    throw new IOException("Unterminated quoted field starting at line " + startLineNumber);
                }
                if (currentByte == '"' && !consumeByte('"')) {
                    break;
                }
                if (currentByte == '\n') {
                    lineNumber++;
                }
                fieldBuffer.write(currentByte);
            }
            int terminator = readNormalizedByte();
            if (!isFieldTerminator(terminator)) {
                throw new IOException("Expected ';' or a line terminator after the closing quote at line "
                        + lineNumber + ", found byte 0x" + Integer.toHexString(terminator));
            }
            return terminator;
        }

        private String decodeField() throws IOException {
            try {
                return decoder.decode(ByteBuffer.wrap(fieldBuffer.toByteArray())).toString();
            } catch (CharacterCodingException exception) {
                throw new IOException("Invalid UTF-8 in the field ending at line " + lineNumber, exception);
            }
        }

        private void skipBom() throws IOException {
            input.mark(UTF8_BOM.length);
            if (!Arrays.equals(input.readNBytes(UTF8_BOM.length), UTF8_BOM)) {
                input.reset();
            }
        }

        /** Reads the next byte, normalizing CRLF to LF. */
        private int readNormalizedByte() throws IOException {
            int currentByte = input.read();
            return currentByte == '\r' && consumeByte('\n') ? '\n' : currentByte;
        }

        /** Consumes the next byte only if it equals {@code expectedByte}. */
        private boolean consumeByte(int expectedByte) throws IOException {
            if (peekByte() != expectedByte) {
                return false;
            }
            input.read();
            return true;
        }

        private int peekByte() throws IOException {
            input.mark(1);
            int nextByte = input.read();
            input.reset();
            return nextByte;
        }

        private static boolean isFieldTerminator(int value) {
            return value == ';' || value == '\n' || value == EOF;
        }
    }
}
