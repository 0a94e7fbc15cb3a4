"""Write docs/options.md from the declared commands and options: ``make docs``."""

from pathlib import Path

from sthelix_geo.commands import Command, all_commands
from sthelix_geo.commands.cli.parser import flag
from sthelix_geo.options import Option

_INTRODUCTION = """# Commands and options

<!-- Made by `make docs` from sthelix_geo/options and sthelix_geo/commands. -->

An option has one name everywhere: `min_area` in Python, `--min-area` on the command line and `MIN_AREA` in QGIS. A
command that writes takes `-o OUT`, and `--overwrite` to replace an earlier result.

A duration is a number and a unit, such as `90s`, `10min`, `1h 30min`, `2d` or `1year`; a bare number is seconds. A time
is written year first, such as `2024-06-01T12:00`.

A refusal exits with status 2 and one message. In Python it is a `SthelixError`, and a note is a `SthelixWarning`.
"""


def row(item: Option) -> str:
    value = ", ".join(f"`{choice}`" for choice in item.choices) or item.unit or item.kind
    default = "" if item.default in (None, ()) or item.default is False else f"`{item.default}`"
    return f"| `{flag(item.name)}` | {value}{', repeatable' * item.many} | {default} | {item.help} |"


def section(command: Command, told: dict[Option, str]) -> list[str]:
    lines = [f"## {command.name}", "", command.summary, "", f"    {command.example}", ""]
    paths = [f"- `{argument.name.upper()}`: {argument.help}" for argument in command.arguments]
    paths += [f"- `OUT`: {command.output}"] * bool(command.output)
    lines += [*paths, ""] * bool(paths)
    options = command.options.declared()
    if new := [item for item in options if item not in told]:
        lines += ["| Option | Value | Default | Meaning |", "|---|---|---|---|", *map(row, new), ""]
    for other in dict.fromkeys(told[item] for item in options if item in told):
        shared = ", ".join(f"`{flag(item.name)}`" for item in options if told.get(item) == other)
        lines += [f"As for [{other}](#{other.replace(' ', '-')}): {shared}.", ""]
    told |= dict.fromkeys(new, command.name)
    return lines


def page() -> str:
    told: dict[Option, str] = {}
    return "\n".join([_INTRODUCTION, *(line for command in all_commands().values() for line in section(command, told))])


if __name__ == "__main__":
    Path(__file__).with_name("options.md").write_text(page(), encoding="utf-8")
