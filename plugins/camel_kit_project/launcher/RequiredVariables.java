package com.example.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.apache.camel.util.IOHelper;

/** Reads required-variables.txt. Each line has a variable and, if only properties refer to it, their keys. */
final class RequiredVariables {
    private RequiredVariables() {}

    /** Returns the variables that are not set, except those whose properties have a value from another source. */
    static List<String> listMissing(Predicate<String> isUnresolvable) {
        return readText()
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .map(line -> line.strip().split("\\s+"))
                .filter(words -> IOHelper.lookupEnvironmentVariable(words[0]) == null)
                .filter(words ->
                        words.length == 1 || Arrays.stream(words).skip(1).anyMatch(isUnresolvable))
                .map(words -> words[0])
                .toList();
    }

    private static String readText() {
        try (InputStream input = RequiredVariables.class.getResourceAsStream("/required-variables.txt")) {
            return input == null ? "" : new String(input.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
