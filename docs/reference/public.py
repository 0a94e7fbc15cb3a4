"""What the package exports, and what its numpydoc docstrings say."""

import inspect
import re
import textwrap
from functools import cached_property
from typing import Any, NamedTuple

import sthelix_geo
from sthelix_geo import synthetic
from sthelix_geo.commands import all_commands
from sthelix_geo.options.keywords import added_keywords

_SECTION_HEADING = re.compile(r"^(\S.*)\n-{3,}$", re.MULTILINE)
_ENTRY = re.compile(r"^(?P<heading>\S.*)(?P<description>(?:\n(?: .*)?$)*)", re.MULTILINE)


class Entry(NamedTuple):
    """A parameter, an attribute or a returned value. ``name`` is empty for a value that has only a type."""

    name: str
    type: str
    description: str


def declared_objects() -> dict[str, Any]:
    """The functions and classes that the commands add to the package, in the commands' order."""
    return {name: getattr(sthelix_geo, name) for command in all_commands().values() for name in command.python}


def error_classes() -> dict[str, type]:
    """The exceptions and the warning, with their bases first."""
    exported = vars(sthelix_geo).items()
    errors = [(name, item) for name, item in exported if inspect.isclass(item) and issubclass(item, Exception)]
    return dict(sorted(errors, key=lambda named: len(named[1].__mro__)))


def synthetic_objects() -> dict[str, Any]:
    return {f"synthetic.{name}": getattr(synthetic, name) for name in synthetic.__all__}


def members_of(public_class: type) -> dict[str, Any]:
    """A class's public methods and properties, but for those that it inherits from another public class."""
    exported = declared_objects().values()
    members: dict[str, Any] = {}
    for base in public_class.__mro__:
        is_ours = base.__module__.startswith(sthelix_geo.__name__)
        if not is_ours or (base is not public_class and base in exported):
            break
        for name in vars(base):
            member = getattr(public_class, name, None)
            if not name.startswith("_") and (inspect.isroutine(member) or is_property(member)):
                members.setdefault(name, member)
    return members


def is_property(member: Any) -> bool:
    return isinstance(member, property | cached_property)


def constructor_of(public_class: type) -> Any:
    """The ``__init__`` of a class that users make by giving options. Others are made by the package."""
    constructor = vars(public_class).get("__init__")
    return constructor if added_keywords(constructor) else None


def own_parameters(function: Any) -> list[inspect.Parameter]:
    """A function's parameters, without ``self`` and the options that `keywords_from` added."""
    left_out = {"self", *(item.name for item in added_keywords(function))}
    parameters = inspect.signature(function).parameters.values()
    return [parameter for parameter in parameters if parameter.name not in left_out]


def sections_of(documented: Any) -> dict[str, str]:
    """The text under each heading of a docstring. What comes before the first has the heading ``""``."""
    introduction, *rest = _SECTION_HEADING.split(inspect.getdoc(documented) or "")
    sections = {"": introduction} | dict(zip(rest[::2], rest[1::2], strict=True))
    return {heading: text.strip("\n") for heading, text in sections.items()}


def entries_in(section: str) -> list[Entry]:
    """The entries ``name : type`` of a section, each with the indented lines below it."""
    entries = []
    for match in _ENTRY.finditer(section):
        name, _, type_name = match["heading"].rpartition(" : ")
        description = textwrap.dedent(match["description"]).strip()
        entries.append(Entry(name, type_name, description))
    return entries
