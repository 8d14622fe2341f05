package camelkit.assertion;

import camelkit.core.Attachments;
import camelkit.core.MessageSnapshot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares what only a mail has: its attachments, and the headers that a mail client may spell in several ways. */
final class MailComparator {
    private MailComparator() {}

    /** Returns whether a mail server has received {@code message}. */
    static boolean isMail(MessageSnapshot message) {
        return message.metadata.containsKey("recipients");
    }

    /** Returns whether the {@code actual} value of the mail header {@code name} means what {@code expected} does. */
    static boolean matchesHeader(String name, String expected, String actual) {
        if (name.equalsIgnoreCase("Content-Type")) {
            return splitItems(actual).containsAll(splitItems(expected));
        }
        if (!name.matches("(?i)From|Sender|To|Cc|Bcc|Reply-To|Return-Path|Envelope-To")) {
            return false;
        }
        Set<String> actualAddresses = splitItems(actual);
        return splitItems(expected).equals(actualAddresses)
                || splitItems(expected)
                        .equals(actualAddresses.stream()
                                .map(address -> address.replaceFirst(".*<(.*)>", "$1"))
                                .collect(Collectors.toSet()));
    }

    /** Splits {@code value} at each comma and semicolon outside quotes, and drops quotes, white space and case. */
    private static Set<String> splitItems(String value) {
        return Arrays.stream(value.split("[,;](?=([^\"]*\"[^\"]*\")*[^\"]*$)"))
                .map(item -> item.replaceAll("[\"\\s]", "").toLowerCase(Locale.ROOT))
                .filter(item -> !item.isEmpty())
                .collect(Collectors.toSet());
    }

    /** Describes how the attachments of {@code actual} differ, in any order, from those that {@code expected} lists, or returns null. */
    static Difference compareAttachments(MessageSnapshot expected, MessageSnapshot actual) {
        if (!expected.metadata.containsKey(Attachments.METADATA_KEY)) {
            return null;
        }
        List<MessageSnapshot> expectedFiles = Attachments.list(expected);
        List<MessageSnapshot> unmatchedFiles = new ArrayList<>(Attachments.list(actual));
        if (unmatchedFiles.size() != expectedFiles.size()) {
            return new Difference(
                    "its attachments are " + listNames(unmatchedFiles) + ", not " + listNames(expectedFiles));
        }
        for (MessageSnapshot file : expectedFiles) {
            MessageSnapshot match = unmatchedFiles.stream()
                    .filter(candidate -> MessageComparator.findDifference(file, candidate) == null)
                    .findFirst()
                    .orElse(null);
            if (!unmatchedFiles.remove(match)) {
                MessageSnapshot nearest =
                        unmatchedFiles.get(Math.max(0, listNames(unmatchedFiles).indexOf(file.metadata.get("file"))));
                return MessageComparator.findDifference(file, nearest)
                        .withPrefix("in the attachment " + file.metadata.get("file") + ", ");
            }
        }
        return null;
    }

    private static List<String> listNames(List<MessageSnapshot> attachments) {
        return attachments.stream().map(file -> file.metadata.get("file")).toList();
    }
}
