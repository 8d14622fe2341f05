"""Writes small, model-written Mule applications."""

import re

from camel_kit_mule.source.reader import read_application

_NAMESPACE_PATHS = {"ee": "ee/core", "batch": "ee/batch", "apikit": "mule-apikit", "doc": "documentation"}


def format_document(body):
    """Return a configuration file with the elements `body`, whose first line is line 2. It declares their prefixes."""
    prefixes = dict.fromkeys(["doc", *re.findall(r"<([\w-]+):", body)])
    declarations = " ".join(
        f'xmlns:{prefix}="http://www.mulesoft.org/schema/mule/{_NAMESPACE_PATHS.get(prefix, prefix)}"'
        for prefix in prefixes
    )
    return f'<mule xmlns="http://www.mulesoft.org/schema/mule/core" {declarations}>\n{body.strip()}\n</mule>\n'


def write_application(root, main, tests="", files=frozendict()):
    """Write an application with the elements `main`, the suite `tests` and further `files`, and return it as read."""
    contents = {
        "mule-artifact.json": '{"minMuleVersion": "4.4.0"}\n',
        "src/main/mule/main.xml": format_document(main),
        **({"src/test/munit/suite.xml": format_document(tests)} if tests else {}),
        **files,
    }
    for name, text in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return read_application(root)
