import importlib
import inspect

import pytest
import yaml
from ansible.module_utils.basic import FILE_COMMON_ARGUMENTS

from plugins.module_utils._declare.ansible import argument_spec
from plugins.module_utils._declare.options import options_of
from plugins.module_utils._ops.hosts.node.machines import InventoryRequest
from tools.declarations import declared
from tools.reference import CHECKOUT, SOURCES, documentation, names


def source(kind, name):
    return importlib.import_module(SOURCES[kind].replace("/", ".").replace("*.py", name))


def arguments(kind, name):
    """The argument spec that the plugin checks its options against."""
    if kind == "lookup":
        return argument_spec(declared("Lookup")[name].value.operation.options())
    if name in declared("Operation"):
        operation = declared("Operation")[name].value
        return {**argument_spec(operation.options()), **(FILE_COMMON_ARGUMENTS if operation.file_options else {})}
    return importlib.import_module(f"plugins.action.{name}").ARGUMENTS


WITH_ARGUMENTS = [*(("module", name) for name in names("module")), *(("lookup", name) for name in declared("Lookup"))]


def essentials(options, nested):
    return {
        name: {
            "type": option.get("type", "str"),
            "elements": option.get("elements"),
            "default": option.get("default"),
            "choices": option.get("choices") and list(option["choices"]),
            "required": option.get("required", False),
            "options": essentials(option.get(nested) or {}, nested),
        }
        for name, option in options.items()
        if not name.startswith("_")
    }


@pytest.mark.parametrize(("kind", "name"), WITH_ARGUMENTS)
def test_the_documentation_matches_the_arguments(kind, name):
    documented = documentation(kind)[name]["doc"]["options"]
    assert essentials(documented, "suboptions") == essentials(arguments(kind, name), "options")


@pytest.mark.parametrize("name", names("filter"))
def test_a_filters_documentation_matches_its_signature(name):
    _, *parameters = inspect.signature(getattr(source("filter", name), name)).parameters.values()
    options = documentation("filter")[name]["doc"]["options"]
    assert {key: option.get("default") for key, option in options.items() if key != "_input"} == {
        parameter.name: parameter.default for parameter in parameters
    }


def test_the_inventorys_documentation_matches_its_arguments():
    documented = essentials(documentation("inventory")["pool"]["doc"]["options"], "suboptions")
    assert documented.items() >= essentials(argument_spec(options_of(InventoryRequest)), "options").items()


def test_every_module_says_what_it_supports_and_is_in_its_action_groups():
    groups = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["action_groups"]
    specs = {name: arguments("module", name) for name in names("module")}
    assert groups["pool"] == [name for name, spec in specs.items() if "collectors" in spec]
    assert groups.get("search", []) == [name for name, spec in specs.items() if "backend" in spec]
    for found in documentation("module").values():
        assert found["doc"]["attributes"].keys() >= {"check_mode", "diff_mode", "idempotent"}
        assert not (found["return"] or {}).keys() & {"unreachable", "skipped", "failed", "results"}


@pytest.mark.parametrize("kind", sorted(SOURCES.keys() - {"role"}))
def test_the_author_is_as_validate_modules_wants_it(kind):
    """That sanity test downloads its tools, so `make lint` leaves it out. It takes a GitHub account, or this mark."""
    assert {documentation(kind)[name]["doc"]["author"] for name in names(kind)} == {"poolops maintainers (!UNKNOWN)"}
