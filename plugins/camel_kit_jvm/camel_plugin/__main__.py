"""Runs `camel-kit` for the plugin, which passes each argument as `x` followed by its bytes in hexadecimal."""

import os
import sys
from importlib.metadata import distribution

if __name__ == "__main__":
    script = distribution("camel-kit").entry_points.select(group="console_scripts")["camel-kit"]
    sys.argv = [script.name, *(os.fsdecode(bytes.fromhex(argument[1:])) for argument in sys.argv[1:])]
    script.load()(prog_name=script.name)
