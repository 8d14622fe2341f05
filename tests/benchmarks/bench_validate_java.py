"""`validate` on Java beside Camel's report plugin: `python -m tests.benchmarks.bench_validate_java [FILES]...`."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measurement import BenchmarkCommand, format_table, measure_commands
from tests.benchmarks.real_camel import build_pom_text
from tests.support import CLI_PATH, write_files

VERSION = "4.17.0"
GOAL = f"org.apache.camel:camel-report-maven-plugin:{VERSION}:validate"
# NUMBER makes every id, URI and expression differ. Both tools must find the misspelt option of the first file.
BUILDER = """\
package depot;

import org.apache.camel.builder.RouteBuilder;

public class DepotNUMBER extends RouteBuilder {
    private static final String HEAVY = "direct:heavy-NUMBER";

    @Override
    public void configure() {
        from("seda:parcels-NUMBER?concurrentConsumers=2&size=1NUMBER").routeId("parcel-intakeNUMBER")
            .setHeader("depot", simple("${header.zone}-NUMBER"))
            .process(exchange -> exchange.getMessage().removeHeader("draft"))
            .choice()
                .when(simple("${header.weight} > NUMBER.0 && ${header.depot} != 'closed'"))
                    .to(HEAVY)
                .otherwise()
                    .log("parcel ${header.id} stays in depot NUMBER")
            .end();

        from(HEAVY).routeId("parcel-heavyNUMBER").to("log:heavy-NUMBER?level=WARN");
    }
}
"""


def write_project(directory, size):
    sources = {f"src/main/java/depot/Depot{n}.java": BUILDER.replace("NUMBER", str(n)) for n in range(size)}
    first = next(iter(sources))
    sources[first] = sources[first].replace("level=", "levle=")
    others = {
        "pom.xml": build_pom_text(VERSION, ("main", "core")),
        "src/main/resources/application.properties": "camel.main.name=depot\n",
    }
    write_files(directory, sources | others)


def main(sizes):
    rows, maven = [], [shutil.which("mvn"), "--batch-mode", GOAL]
    with tempfile.TemporaryDirectory() as scratch:
        for size in sizes:
            directory = Path(scratch, str(size))
            write_project(directory, size)
            if not rows:  # downloads the plugin
                subprocess.run(maven, cwd=directory, capture_output=True, check=True)
            commands = {
                "camel-kit": BenchmarkCommand([CLI_PATH, "validate"], directory, exit_code=1),
                "plugin": BenchmarkCommand([*maven, "--offline"], directory),
            }
            camel_kit, plugin = measure_commands(commands, rounds=3).values()
            for measurement in (camel_kit, plugin):
                if "levle" not in measurement.output:
                    raise RuntimeError(measurement.output)
            ratios = plugin.cpu_seconds / camel_kit.cpu_seconds, camel_kit.compute_speedup_over(plugin)
            rows.append((size, camel_kit.cpu_seconds, plugin.cpu_seconds, *ratios))
    print(format_table(("Java files", "Ours, CPU s", "Plugin, CPU s", "Less CPU", "Faster"), rows))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [3, 100, 1000])
