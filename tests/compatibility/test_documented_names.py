"""Each import, hook and type in `documented_names.txt` exists with a compatible signature."""

import inspect
import pkgutil
import re
from annotationlib import Format
from functools import reduce

import pytest

from tests.compatibility.support import read_documented_names
from tests.support import REPOSITORY

ROW_PATTERN = re.compile(r"(?P<name>[\w.:]+)(?:\((?P<parameters>.*)\))?(?P<first> first)?")
# Their constructor's parameters are not all attributes.
CLASSES_WITHOUT_FIELDS = {"ScriptedAgent", "Refusal"}


def find_incompatibilities(target, documented_parameters):
    """Yield each reason why a call written for `documented_parameters` would not bind to `target` in the same way."""
    if documented_parameters is None:
        return
    signature = inspect.signature(target, annotation_format=Format.STRING)
    parameters = {name: parameter for name, parameter in signature.parameters.items() if name != "self"}
    positional_names = [name for name, parameter in parameters.items() if parameter.kind != parameter.KEYWORD_ONLY]
    is_positional = True
    for index, documented in enumerate(documented_parameters.replace(",", " ").split()):
        is_positional = is_positional and not documented.startswith("*")
        name = documented.strip("*=")
        parameter = parameters.pop(name, None)
        if name and parameter is None:
            yield f"parameter {name} is missing"
        elif is_positional and positional_names[index : index + 1] != [name]:
            yield f"parameter {name} is not at position {index}"
        elif documented.endswith("=") and parameter.default is parameter.empty:
            yield f"parameter {name} has no default"
        elif inspect.isclass(target) and target.__name__ not in CLASSES_WITHOUT_FIELDS and not hasattr(target, name):
            yield f"attribute {name} is missing"
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and parameter.kind not in {
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        }:
            yield f"new parameter {name} has no default"


@pytest.fixture(scope="module")
def qualified_class_names():
    """Each top-level class of the product, as `module:name`."""
    names = []
    for path in (*REPOSITORY.glob("camel_kit_core/**/*.py"), *REPOSITORY.glob("plugins/**/*.py")):
        parts = path.relative_to(REPOSITORY).with_suffix("").parts
        module = ".".join(parts).removeprefix("plugins.").removesuffix(".__init__")
        names += [f"{module}:{name}" for name in re.findall(r"(?m)^class (\w+)", path.read_text(encoding="utf-8"))]
    return names


@pytest.mark.parametrize("row", read_documented_names("imports"))
def test_import_has_a_compatible_signature(row):
    documented = ROW_PATTERN.fullmatch(row)

    target = pkgutil.resolve_name(documented["name"])

    assert list(find_incompatibilities(target, documented["parameters"])) == []


@pytest.mark.parametrize("row", read_documented_names("hooks"))
def test_hook_has_its_parameters_and_result_policy(row):
    documented = ROW_PATTERN.fullmatch(row)

    hook = pkgutil.resolve_name(documented["name"])

    parameters = inspect.signature(hook, annotation_format=Format.STRING).parameters
    assert parameters.keys() >= set(re.findall(r"\w+", documented["parameters"]))
    assert hook.camel_kit_spec["firstresult"] == bool(documented["first"])


@pytest.mark.parametrize("row", read_documented_names("types"))
def test_type_has_a_compatible_signature(row, qualified_class_names):
    documented = ROW_PATTERN.fullmatch(row)
    class_name, *members = documented["name"].split(".")

    classes = [pkgutil.resolve_name(name) for name in qualified_class_names if name.endswith(f":{class_name}")]

    targets = [reduce(getattr, members, cls) for cls in classes if all(hasattr(cls, member) for member in members)]
    assert [] in [list(find_incompatibilities(target, documented["parameters"])) for target in targets]
