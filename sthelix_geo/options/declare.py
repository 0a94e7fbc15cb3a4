"""How an option is declared and checked."""

import dataclasses
import difflib
import inspect
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Self, TypeVar

from sthelix_geo.errors import OptionError
from sthelix_geo.options.durations import parse_duration
from sthelix_geo.options.scopes import ANY_INPUT, InputKind, Scope

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = Literal["text", "field", "number", "integer", "flag", "choice", "duration", "time", "crs", "layer", "file"]
"""A ``field`` names a column of the input, a ``layer`` is vector data to read, and a ``file`` is a path to write."""


@dataclasses.dataclass(frozen=True)
class Option:
    """One keyword, flag and QGIS parameter."""

    kind: Kind
    default: Any
    help: str
    unit: str = ""
    choices: tuple[str, ...] = ()
    least: float = -math.inf
    most: float = math.inf
    positive: bool = False
    many: bool = False
    advanced: bool = False
    applies_to: Scope = ANY_INPUT
    name: str = ""
    group: str = ""

    def check(self, value: Any) -> Any:
        """Return the value in its proper type, or refuse it."""
        if self.many:
            several = hasattr(value, "__iter__") and not isinstance(value, str)
            return tuple(self._one(item) for item in (value if several else [value]))
        return self._one(value)

    def is_default(self, value: Any) -> bool:
        """Whether a checked value asks for nothing that leaving the option out would not."""
        return self.default is not None and bool(value == self.default)

    def _one(self, value: Any) -> Any:
        try:
            return self._convert(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise OptionError(f"`{self.name}` cannot be {value!r}: {error}.") from None

    def _convert(self, value: Any) -> Any:
        if self.kind in ("number", "integer"):
            return self._number(value)
        if self.kind == "duration":
            return parse_duration(value)
        if self.kind == "choice" and value not in self.choices:
            raise ValueError(f"choose from {', '.join(self.choices)}")
        if self.kind == "flag" and value not in (True, False):
            raise ValueError("it must be True or False")
        return bool(value) if self.kind == "flag" else value

    def _number(self, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise ValueError("it must be a number" + (f" ({self.unit})" if self.unit else "")) from None
        if not math.isfinite(number):
            raise ValueError("it must be finite")
        if self.kind == "integer" and not number.is_integer():
            raise ValueError("it must be a whole number")
        if self.positive and number <= 0:
            raise ValueError("it must be above 0")
        if number < self.least:
            raise ValueError(f"it must be at least {self.least:,g}")
        if number > self.most:
            raise ValueError(f"the limit is {self.most:,g}")
        return int(number) if self.kind == "integer" else number


def option(kind: Kind, default: Any, help: str, **details: Any) -> Any:
    """Declare a field of an `Options` class. ``details`` are the other fields of `Option`."""
    return dataclasses.field(default=default, metadata={"option": Option(kind, default, help, **details)})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, whose docstring is its heading. A job's class inherits from the groups that it takes."""

    chosen: frozenset[str] = dataclasses.field(default=frozenset(), compare=False)
    """The names of the options that the user set to something other than their default."""

    @classmethod
    def declared(cls) -> list[Option]:
        """The options, in the order in which the groups are inherited, and the class's own first."""
        fields = {field.name: field for field in dataclasses.fields(cls) if field.metadata}
        found: dict[str, Option] = {}
        for group in cls.__mro__:
            heading = (group.__doc__ or "").partition("\n")[0].rstrip(".")
            for name in inspect.get_annotations(group):
                if name in fields and name not in found:
                    found[name] = dataclasses.replace(fields[name].metadata["option"], name=name, group=heading)
        return list(found.values())

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check what a user gave. None stands for the default."""
        declared = {item.name: item for item in cls.declared()}
        for name in given.keys() - declared.keys():
            near = difflib.get_close_matches(name, declared, 1)
            remedy = f"Did you mean `{near[0]}`?" if near else f"The options are {', '.join(declared)}."
            raise OptionError(f"There is no option `{name}`. {remedy}")
        values = {name: declared[name].check(value) for name, value in given.items() if value is not None}
        chosen = frozenset(name for name, value in values.items() if not declared[name].is_default(value))
        options = cls(**values, chosen=chosen)
        for group in cls.__mro__:
            if "check" in vars(group):
                vars(group)["check"](options)
        return options

    @classmethod
    def within(cls, options: "Options") -> Self:
        """This group alone, out of a job's options."""
        return cls(**{field.name: getattr(options, field.name) for field in dataclasses.fields(cls)})

    def check(self) -> None:
        """Refuse values that are at odds with each other. Every inherited group's check runs."""

    def refuse_inapplicable(self, kind: InputKind) -> None:
        """Refuse the chosen options that cannot apply to this kind of input."""
        self.refuse_chosen([item.name for item in self.declared() if kind not in item.applies_to], kind.value)

    def refuse_chosen(self, names: Iterable[str], target: str) -> None:
        """Refuse, by name, those of ``names`` that the user chose. They cannot apply to ``target``."""
        refused = [f"`{name}`" for name in names if name in self.chosen]
        if refused:
            them = "it" if len(refused) == 1 else "them"
            raise OptionError(f"{' and '.join(refused)} cannot apply to {target}. Leave {them} out.")

    def stored(self) -> dict[str, Any]:
        """The values as JSON can hold them and `parse` reads them."""
        return {item.name: _plain(getattr(self, item.name), item) for item in self.declared()}


def _plain(value: Any, item: Option) -> Any:
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if item.many:
        return [str(one) for one in value]
    return type(value).__name__ if hasattr(value, "geometry") else str(value)


def keywords_from(options: type[Options]) -> Callable[[Function], Function]:
    """Show a function's ``**options`` as real keywords, in its signature and its help."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        items = [item for item in options.declared() if item.name not in signature.parameters]
        added = [inspect.Parameter(item.name, inspect.Parameter.KEYWORD_ONLY, default=item.default) for item in items]
        vars(function)["__signature__"] = signature.replace(parameters=own + added)
        lines = [
            f"{item.name} : {' | '.join(item.choices) or item.unit or item.kind}\n{textwrap.indent(item.help, '    ')}"
            for item in items
        ]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options", "-------", *lines])
        return function

    return decorate
