"""Tools that are described by a JSON Schema and not by type hints."""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry

from sayso.core.errors import SaysoError
from sayso.core.text import clip
from sayso.core.values import Arguments, Json
from sayso.runtime.tools.context import Context
from sayso.runtime.tools.definition import Tool, ToolOptions, with_defaults
from sayso.runtime.tools.parameters import MalformedError, Parameters, Values

Send = Callable[[Arguments, Context[Any]], Awaitable[Any]]

_CONTEXT = "<context>"  # A schema may well have a property that is named `context`.
_NULLS = "<nulls>"  # The optional arguments whose None was given, and does not mean "left out".


def schema_tool(send: Send, schema: dict[str, Json], options: ToolOptions, keeps_nulls: bool = False) -> Tool:
    """A tool that hands `send` exactly the arguments that the gate cleared.

    A null for an optional argument asks for its default, unless it `keeps_nulls` and the schema allows one.
    """
    parameters = _SchemaParameters(schema, options["name"], keeps_nulls)

    async def function(**values: Any) -> Any:
        context, nulls = values.pop(_CONTEXT, None), dict.fromkeys(values.pop(_NULLS, ()))
        return await send(parameters.without_left_out(values) | nulls, context)

    return Tool(function, **with_defaults(function, options), declared_parameters=parameters)


class _SchemaParameters(Parameters):
    def __init__(self, schema: dict[str, Json], name: str, keeps_nulls: bool) -> None:
        kind = validator_for(schema, default=Draft202012Validator)
        try:
            kind.check_schema(schema)
        except SchemaError as error:
            problem = f"its input schema is not valid ({clip(error.message, 200)})"
            raise SaysoError(f"tool {name}: {problem}; ask its maker to correct it") from error
        super().__init__(schema, _CONTEXT)
        self._validator = kind(schema, registry=Registry())  # An empty registry fetches no `$ref`.
        self._keeps_nulls = keeps_nulls
        self._defaults = {
            name: rules["default"]
            for name, rules in schema.get("properties", {}).items()
            if name in self._optional and isinstance(rules, dict) and rules.get("default") is not None
        }

    def takes(self, name: str) -> bool:
        """An argument that the schema does not name is refused, unless the schema allows extra ones."""
        allows_extra = self.schema.get("additionalProperties", "properties" not in self.schema) is not False
        return name not in (_CONTEXT, _NULLS) and (
            name in self.names or allows_extra or "patternProperties" in self.schema
        )

    def takes_null(self, name: str) -> bool:
        rules = self.schema.get("properties", {}).get(name, {})
        return self._keeps_nulls and bool(self._validator.evolve(schema=rules).is_valid(None))

    def normalise(self, given: Arguments) -> tuple[Arguments, Values]:
        """Hooks get None for an optional argument that is left out, which is dropped again for `send`."""
        if errors := list(islice(self._validator.iter_errors(given), 10)):
            places = (".".join(map(str, error.absolute_path)) or "the arguments" for error in errors)
            raise MalformedError(
                "; ".join(f"{at}: {clip(e.message, 200)}" for at, e in zip(places, errors, strict=True))
            )
        arguments = given | {name: value for name, value in self._defaults.items() if name not in given}
        if len(arguments) > len(given) and not self._validator.is_valid(arguments):
            arguments = given  # A default that breaks its own schema is left to the tool.
        values: Values = dict.fromkeys(self._optional) | deepcopy(arguments)
        if nulls := [name for name in self._optional & given.keys() if given[name] is None]:
            values[_NULLS] = nulls
        return deepcopy(arguments), values

    def without_left_out(self, values: Values) -> Arguments:
        return {name: it for name, it in values.items() if it is not None or name not in self._optional}
