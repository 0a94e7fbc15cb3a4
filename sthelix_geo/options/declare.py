"""How an option is declared and checked."""

import dataclasses
import difflib
import inspect
import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, dataclass_transform

from sthelix_geo.errors import OptionError
from sthelix_geo.options.durations import parse_duration
from sthelix_geo.options.scopes import ANY_INPUT, InputKind, Scope

Kind = Literal["text", "field", "number", "integer", "flag", "choice", "duration", "time", "crs", "layer", "file"]
"""A ``field`` names a column of the input, a ``layer`` is vector data to read, and a ``file`` is a path to write."""


@dataclasses.dataclass(frozen=True)
class Option:
    """One keyword, flag and QGIS parameter.

    A number must lie from ``least`` to ``most``, and above 0 if it is ``positive``. An option that takes ``many``
    values may be repeated. QGIS folds an ``advanced`` one away. ``applies_to`` lists the kinds of input on which it has
    an effect; left empty, it is that of the option's group. `Options.declared` fills in ``name`` and ``group``.
    """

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
    applies_to: Scope = ()
    name: str = ""
    group: str = ""

    @property
    def shown_default(self) -> str:
        """The default as the help gives it. It is empty where the default is to do without."""
        if self.default is None or self.default is False or self.default == ():
            return ""
        return str(self.default)

    def check(self, value: Any) -> Any:
        """Return the value in its proper type, or refuse it."""
        if not self.many:
            return self._check_one(value)
        is_collection = hasattr(value, "__iter__") and not isinstance(value, str)
        values = value if is_collection else [value]
        return tuple(self._check_one(item) for item in values)

    def is_default(self, value: Any) -> bool:
        """Whether a checked value asks for nothing that leaving the option out would not."""
        return self.default is not None and bool(value == self.default)

    def to_json(self, value: Any) -> Any:
        """A checked value as JSON can hold it."""
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if self.many:
            return [str(item) for item in value]
        if hasattr(value, "geometry"):  # a whole table is too large to keep
            return type(value).__name__
        return str(value)

    def _check_one(self, value: Any) -> Any:
        try:
            return self._convert(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise OptionError(f"`{self.name}` cannot be {value!r}: {error}.") from None

    def _convert(self, value: Any) -> Any:
        if self.kind in ("number", "integer"):
            return self._to_number(value)
        if self.kind == "duration":
            return parse_duration(value)
        if self.kind == "flag":
            if value not in (True, False):
                raise ValueError("it must be True or False")
            return bool(value)
        if self.kind == "choice" and value not in self.choices:
            raise ValueError(f"choose from {', '.join(self.choices)}")
        return value

    def _to_number(self, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            unit = f" ({self.unit})" if self.unit else ""
            raise ValueError(f"it must be a number{unit}") from None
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
    declaration = Option(kind, default, help, **details)
    return dataclasses.field(default=default, metadata={"option": declaration})


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _FrozenFields:
    """Makes each subclass a frozen dataclass that shares these methods.

    `dataclass` itself would compile six methods for every group of options, each time that a command starts.
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, init=False, repr=False, eq=False, kw_only=True)

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)  # the defaults are attributes of the class

    def __setattr__(self, name: str, value: Any) -> None:
        raise dataclasses.FrozenInstanceError(name)


class Options(_FrozenFields):
    """A group of options, whose docstring is its heading. A job's class inherits from the groups that it takes.

    A group whose options have an effect on only some kinds of input sets ``APPLIES_TO``. That covers the options in its
    own body, and neither those that it inherits nor those of its subclasses.
    """

    APPLIES_TO = ANY_INPUT

    chosen: frozenset[str] = frozenset()
    """The names of the options that the user set to something other than their default."""

    @classmethod
    def declared(cls) -> list[Option]:
        """The options, in the order in which the groups are inherited, and the class's own first."""
        pending = {field.name: field.metadata["option"] for field in dataclasses.fields(cls) if field.metadata}
        declared = []
        for group in cls.__mro__:
            heading = _heading_of(group)
            group_scope = vars(group).get("APPLIES_TO", ANY_INPUT)
            for name in inspect.get_annotations(group):
                if name in pending:
                    item = pending.pop(name)
                    scope = item.applies_to or group_scope
                    declared.append(dataclasses.replace(item, name=name, group=heading, applies_to=scope))
        return declared

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check what a user gave. None stands for the default."""
        declared = {item.name: item for item in cls.declared()}
        for name in given:
            if name not in declared:
                raise _unknown_option(name, list(declared))
        values = {name: declared[name].check(value) for name, value in given.items() if value is not None}
        chosen = frozenset(name for name, value in values.items() if not declared[name].is_default(value))
        options = cls(**values, chosen=chosen)
        for group in cls.__mro__:
            own_check = vars(group).get("check")
            if own_check is not None:
                own_check(options)
        return options

    @classmethod
    def within(cls, options: "Options") -> Self:
        """This group alone, out of a job's options."""
        values = {field.name: getattr(options, field.name) for field in dataclasses.fields(cls)}
        return cls(**values)

    def check(self) -> None:
        """Refuse values that are at odds with each other. Every inherited group's check runs."""

    def refuse_inapplicable(self, kind: InputKind) -> None:
        """Refuse the chosen options that cannot apply to this kind of input."""
        inapplicable = [item.name for item in self.declared() if kind not in item.applies_to]
        self.refuse_chosen(inapplicable, kind.value)

    def refuse_chosen(self, names: Iterable[str], target: str) -> None:
        """Refuse, by name, those of ``names`` that the user chose. They cannot apply to ``target``."""
        refused = [f"`{name}`" for name in names if name in self.chosen]
        if refused:
            them = "it" if len(refused) == 1 else "them"
            raise OptionError(f"{' and '.join(refused)} cannot apply to {target}. Leave {them} out.")

    def stored(self) -> dict[str, Any]:
        """The values as JSON can hold them and `parse` reads them."""
        return {item.name: item.to_json(getattr(self, item.name)) for item in self.declared()}


def _heading_of(group: type) -> str:
    first_line, _, _ = (group.__doc__ or "").partition("\n")
    return first_line.rstrip(".")


def _unknown_option(name: str, known: list[str]) -> OptionError:
    similar = difflib.get_close_matches(name, known, n=1)
    remedy = f"Did you mean `{similar[0]}`?" if similar else f"The options are {', '.join(known)}."
    return OptionError(f"There is no option `{name}`. {remedy}")
