"""Declared options as the keywords of a Python function, in its signature and its docstring."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

from sthelix_geo.options.declare import Option, Options

Function = TypeVar("Function", bound=Callable[..., Any])

# A numpydoc section begins with a heading that is underlined with dashes.
_SECTION_START = re.compile(r"^(?=\S.*\n-{3,}$)", re.MULTILINE)
_PARAMETERS_HEADING = "Parameters\n----------"
_DOCTEST_START = re.compile(r"^(?=>>> )", re.MULTILINE)
# The entry of **options, with its indented description.
_OPTIONS_ENTRY = re.compile(r"^\*\*\w+.*\n?(?:(?: .*)?\n)*", re.MULTILINE)

_TYPE_NAMES = {"text": "str", "field": "str", "number": "float", "integer": "int", "flag": "bool", "file": "path"}


def keywords_from(options: type[Options]) -> Callable[[Function], Function]:
    """Show a function's ``**options`` as real keywords, in its signature and its help.

    An option that the function names as a parameter of its own is left for its docstring to describe.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        added = [item for item in options.declared() if item.name not in signature.parameters]
        vars(function)["__signature__"] = _signature_with(signature, added)
        vars(function)["__keywords__"] = added
        function.__doc__ = _docstring_with(inspect.getdoc(function) or "", added)
        return function

    return decorate


def added_keywords(function: Callable[..., Any]) -> list[Option]:
    """The options that `keywords_from` gave a function."""
    return getattr(function, "__keywords__", [])


def _signature_with(signature: inspect.Signature, added: list[Option]) -> inspect.Signature:
    own = [parameter for parameter in signature.parameters.values() if parameter.kind is not parameter.VAR_KEYWORD]
    keywords = [inspect.Parameter(item.name, inspect.Parameter.KEYWORD_ONLY, default=item.default) for item in added]
    return signature.replace(parameters=own + keywords)


def _docstring_with(docstring: str, added: list[Option]) -> str:
    """The docstring with an entry for each option at the end of its Parameters section."""
    introduction, *sections = _SECTION_START.split(docstring + "\n")
    parameters = _PARAMETERS_HEADING
    if sections and sections[0].startswith(_PARAMETERS_HEADING):
        parameters = _OPTIONS_ENTRY.sub("", sections.pop(0))
    # An example without a heading of its own must stay below the entries.
    parameters, *example = _DOCTEST_START.split(parameters, maxsplit=1)
    entries = [_entry(item) for item in added]
    merged = "\n".join([parameters.rstrip(), *entries])
    parts = [introduction, merged, *example, *sections]
    return "\n\n".join(part.rstrip() for part in parts if part.strip())


def _entry(item: Option) -> str:
    if item.choices:
        type_name = "{" + ", ".join(repr(choice) for choice in item.choices) + "}"
    else:
        type_name = _TYPE_NAMES.get(item.kind, item.kind)
    if item.many:
        type_name += " or list"
    if item.unit:
        type_name += f" ({item.unit})"
    default = f"default {item.default!r}" if item.shown_default else "optional"
    return f"{item.name} : {type_name}, {default}\n    {item.help}"
