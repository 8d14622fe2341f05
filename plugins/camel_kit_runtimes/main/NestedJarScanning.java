package com.example.launcher;

import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.PackageScanClassResolver;
import org.apache.camel.spi.PackageScanResourceResolver;
import org.apache.camel.support.scan.DefaultPackageScanClassResolver;
import org.apache.camel.support.scan.DefaultPackageScanResourceResolver;

/** Lets Camel find routes by pattern or package in the executable jar, which has them below BOOT-INF/classes. */
final class NestedJarScanning {
    private static final String SCHEME = "nested:";
    private static final String CLASSES = "BOOT-INF/classes/";

    private NestedJarScanning() {}

    static void install(CamelContext context) {
        var extension = context.getCamelContextExtension();
        extension.addContextPlugin(PackageScanResourceResolver.class, new DefaultPackageScanResourceResolver() {
            @Override
            protected String parseUrlPath(URL url) {
                return isNested(url) ? getJarPath(url) : super.parseUrlPath(url);
            }

            @Override
            protected List<String> doLoadImplementationsInJar(
                    String directory, InputStream jar, String jarPath, Predicate<String> filter) {
                return removePrefix(super.doLoadImplementationsInJar("", jar, jarPath, filter)).stream()
                        .filter(name -> name.startsWith(directory))
                        .toList();
            }
        });
        extension.addContextPlugin(PackageScanClassResolver.class, new DefaultPackageScanClassResolver() {
            @Override
            protected String parseUrlPath(URL url) {
                return isNested(url) ? getJarPath(url) : super.parseUrlPath(url);
            }

            @Override
            protected List<String> doLoadJarClassEntries(InputStream jar, String jarPath) {
                return removePrefix(super.doLoadJarClassEntries(jar, jarPath));
            }
        });
    }

    private static boolean isNested(URL url) {
        return url.getFile().startsWith(SCHEME) && url.getFile().contains("/!" + CLASSES);
    }

    private static String getJarPath(URL url) {
        String encodedPath =
                url.getFile().substring(SCHEME.length(), url.getFile().indexOf("/!" + CLASSES));
        return Path.of(URI.create("file:" + encodedPath)).toString();
    }

    private static List<String> removePrefix(List<String> names) {
        return names.stream().map(name -> name.replaceFirst("^" + CLASSES, "")).toList();
    }
}
