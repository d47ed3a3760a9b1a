"""Checking options that AnsibleModule does not see: those of a lookup, and those of a rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._errors import InputError, option
from .specs import RESUBMISSION, RULE, SELECTION, Spec, exclusive

Options = Mapping[str, Any]
_NEVER_NULL = {*SELECTION, "schedds"} - {"heartbeat_attribute"}


def refuse_nulls(given: Options) -> None:
    """To Ansible a null is an option that was left out, so an empty variable would select every job."""
    for name in sorted(_NEVER_NULL):
        if name in given and given[name] is None:
            with option(name):
                raise InputError("is null; give a value, or leave the option out (default(omit) does that)")


def checked_options(spec: Spec, given: Options) -> Options:
    refuse_nulls(given)
    checked = ArgumentSpecValidator(spec, mutually_exclusive=exclusive(spec)).validate(dict(given))
    if checked.unsupported_parameters:
        raise InputError(
            f"Unknown option {', '.join(sorted(checked.unsupported_parameters))}. Known: {', '.join(spec)}."
        )
    if checked.error_messages:
        raise InputError("; ".join(checked.error_messages))
    return dict(checked.validated_parameters)


def checked_rules(given: Sequence[Options]) -> list[Options]:
    rules = []
    for number, unchecked in enumerate(given, 1):
        name = str(unchecked.get("name") or f"rule {number}")
        with option(f"rules: {name}"):
            rule = {**checked_options(RULE, unchecked), "name": name}
            if rule["action"] == "resubmit":
                with option("options"):
                    rule["options"] = checked_options(RESUBMISSION, rule["options"] or {})
        rules.append(rule)
    return list(rules)
