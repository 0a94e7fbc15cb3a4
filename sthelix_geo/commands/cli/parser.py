"""The argument parser, made from the declared commands."""

import argparse
import re
from typing import Any

from sthelix_geo import __version__
from sthelix_geo.commands import Command, all_commands
from sthelix_geo.options import Option

_METAVARS = {"number": "X", "integer": "N"}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sthelix",
        description="Where did it go, and which way did it grow? Spatiotemporal helixes as GIS layers.",
        epilog="New here? Run: sthelix demo",
    )
    parser.add_argument("--version", action="version", version=f"sthelix {__version__}")
    choosers = {"": parser.add_subparsers(metavar="COMMAND")}
    commands = all_commands()
    for name, command in commands.items():
        family, _, verb = name.rpartition(" ")
        if family not in choosers:
            verbs = ", ".join(other.split()[1] for other in commands if other.startswith(family + " "))
            chooser = choosers[""].add_parser(family, help=f"{verbs}: see sthelix {family} --help")
            choosers[family] = chooser.add_subparsers(metavar="COMMAND", required=True)
        child = choosers[family].add_parser(
            verb,
            help=command.summary,
            description=command.summary,
            epilog=f"Example: {command.example}",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        _fill(child, command)
    return parser


def _fill(parser: argparse.ArgumentParser, command: Command) -> None:
    parser.set_defaults(command=command)
    # argparse would take a value such as -1e5, -120,30,-110,40 or -05:00 for a flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    usage = ["%(prog)s"]
    for argument in command.arguments:
        count: Any = ("*" if argument.many else "?") if argument.optional else "+" if argument.many else None
        parser.add_argument(argument.name, nargs=count, metavar=argument.name.upper(), help=argument.help)
        word = argument.name.upper() + "..." * argument.many
        usage.append(f"[{word}]" if argument.optional else word)
    if command.output:
        default = command.default_output
        parser.add_argument("-o", "--output", metavar="OUT", required=not default, default=default, help=command.output)
        parser.add_argument("--overwrite", action="store_true", default=False, help="Replace an earlier result.")
        usage.append("[-o OUT]" if default else "-o OUT")
    parser.usage = " ".join([*usage, "[options]"])
    groups: dict[str, Any] = {}
    for item in command.options.declared():
        if item.group not in groups:
            groups[item.group] = parser.add_argument_group(item.group)
        groups[item.group].add_argument(flag(item.name), help=_help(item), **_form(item))


def _form(item: Option) -> dict[str, Any]:
    if item.kind == "flag":
        return {"action": argparse.BooleanOptionalAction if item.default else "store_true"}
    metavar = "|".join(item.choices) or _METAVARS.get(item.kind, item.kind.upper())
    return {"action": "append" if item.many else "store", "metavar": metavar}


def _help(item: Option) -> str:
    shown = item.default not in (None, ()) and item.kind != "flag"
    notes = [note for note in (item.unit, f"default {item.default}" if shown else "") if note]
    text = re.sub(r"`(\w+)`", lambda name: flag(name[1]), item.help) + (f" [{'; '.join(notes)}]" if notes else "")
    return text.replace("%", "%%")
