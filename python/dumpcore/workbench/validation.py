"""Checks a form's value against the server's own schema."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry

_MOST_PROBLEMS = 50
_LONGEST_MESSAGE = 300


def problems(schema: dict[str, Any], value: Any) -> list[dict[str, Any]]:
    """Each problem, with the keys and indexes that lead to it."""
    try:
        # With an empty registry, a `$ref` to a URL is never fetched.
        validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        found = list(islice(_causes(validator.iter_errors(value)), _MOST_PROBLEMS))
    except Exception as error:
        # A faulty schema fails in whichever way its keyword's code does.
        return [{"path": [], "message": f"The schema cannot be used: {error}"[:_LONGEST_MESSAGE]}]
    return [{"path": list(each.absolute_path), "message": each.message[-_LONGEST_MESSAGE:]} for each in found]


def _causes(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """Where a value has the type of just one branch of a union, that branch's complaints say the most."""
    for error in errors:
        branches = error.context or []
        wrong_type = {e.relative_schema_path[0] for e in branches if e.validator == "type" and not e.path}
        fitting = [each for each in branches if each.relative_schema_path[0] not in wrong_type]
        if len({each.relative_schema_path[0] for each in fitting}) == 1:
            yield from _causes(fitting)
        else:
            yield error
