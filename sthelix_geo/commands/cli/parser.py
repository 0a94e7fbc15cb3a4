"""The argument parser, made from the declared commands."""

import argparse
import re
from collections.abc import Container, Iterable
from typing import Any

from sthelix_geo import __version__
from sthelix_geo.commands import Argument, Command, Output, all_commands
from sthelix_geo.options import Option

_METAVARS = {"number": "X", "integer": "N"}
_QUOTED_NAME = re.compile(r"`(\w+)`")
_NEGATIVE_VALUE = re.compile(r"-\.?\d")
_NO_FAMILY = ""


def flag(name: str) -> str:
    """An option's name on the command line."""
    return "--" + name.replace("_", "-")


def with_flags(text: str, option_names: Container[str]) -> str:
    """The text with each option that it names in backticks spelled as a flag."""

    def spell(quoted: re.Match[str]) -> str:
        name = quoted[1]
        return flag(name) if name in option_names else quoted[0]

    return _QUOTED_NAME.sub(spell, text)


def make_parser() -> argparse.ArgumentParser:
    """A parser whose result has the ``command``, and only those of its arguments and options that were given."""
    parser = argparse.ArgumentParser(
        prog="sthelix",
        description="Where did it go, and which way did it grow? Spatiotemporal helixes as GIS layers.",
        epilog="New here? Run: sthelix demo",
    )
    parser.add_argument("--version", action="version", version=f"sthelix {__version__}")
    top_level = parser.add_subparsers(metavar="COMMAND")
    families = {_NO_FAMILY: top_level}
    commands = all_commands()
    for name, command in commands.items():
        family, _, verb = name.rpartition(" ")
        if family not in families:
            families[family] = _add_family(top_level, family, commands)
        _add_command(families[family], verb, command)
    return parser


def _add_family(subparsers: Any, family: str, command_names: Iterable[str]) -> Any:
    """Add the first word of commands such as ``scene learn``, and return the subparsers for the second."""
    prefix = f"{family} "
    verbs = [name.removeprefix(prefix) for name in command_names if name.startswith(prefix)]
    parser = subparsers.add_parser(family, help=f"{', '.join(verbs)}: see sthelix {family} --help")
    return parser.add_subparsers(metavar="COMMAND", required=True)


def _add_command(subparsers: Any, verb: str, command: Command) -> None:
    parser = subparsers.add_parser(
        verb,
        help=command.summary,
        usage=_usage(command),
        description=command.summary,
        epilog=f"Example: {command.example}",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.set_defaults(command=command)
    # argparse would take a value such as -1e5, -120,30,-110,40 or -05:00 for a flag.
    parser._negative_number_matcher = _NEGATIVE_VALUE
    for argument in command.arguments:
        parser.add_argument(argument.name, nargs=_nargs(argument), metavar=argument.name.upper(), help=argument.help)
    if command.output:
        _add_output(parser, command.output)
    _add_options(parser, command.options.declared())


def _usage(command: Command) -> str:
    words = ["%(prog)s"]
    for argument in command.arguments:
        word = argument.name.upper()
        if argument.many:
            word += "..."
        words.append(f"[{word}]" if argument.optional else word)
    if command.output:
        words.append("[-o OUT]" if command.output.default else "-o OUT")
    words.append("[options]")
    return " ".join(words)


def _nargs(argument: Argument) -> str | None:
    if argument.optional:
        return argparse.ZERO_OR_MORE if argument.many else argparse.OPTIONAL
    return argparse.ONE_OR_MORE if argument.many else None


def _add_output(parser: argparse.ArgumentParser, output: Output) -> None:
    required = output.default is None
    parser.add_argument("-o", "--output", metavar="OUT", required=required, default=output.default, help=output.help)
    parser.add_argument("--overwrite", action="store_true", default=False, help="Replace an earlier result.")


def _add_options(parser: argparse.ArgumentParser, options: list[Option]) -> None:
    names = {item.name for item in options}
    groups: dict[str, Any] = {}
    for item in options:
        if item.group not in groups:
            groups[item.group] = parser.add_argument_group(item.group)
        groups[item.group].add_argument(flag(item.name), help=_help(item, names), **_how_to_read(item))


def _how_to_read(item: Option) -> dict[str, Any]:
    """Values stay text, since the options themselves check and convert them."""
    if item.kind == "flag":
        return {"action": argparse.BooleanOptionalAction if item.default else "store_true"}
    metavar = "|".join(item.choices) or _METAVARS.get(item.kind, item.kind.upper())
    return {"action": "append" if item.many else "store", "metavar": metavar}


def _help(item: Option, option_names: set[str]) -> str:
    notes = []
    if item.unit:
        notes.append(item.unit)
    if item.shown_default and item.kind != "flag":
        notes.append(f"default {item.shown_default}")
    text = with_flags(item.help, option_names)
    if notes:
        text += f" [{'; '.join(notes)}]"
    return text.replace("%", "%%")  # argparse takes the help as a format string
