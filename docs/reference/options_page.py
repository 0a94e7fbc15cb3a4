"""docs/options.md, from the declared commands and options."""

from docs.reference.markdown import code_list, link_to, page, table
from sthelix_geo.commands import Command, all_commands
from sthelix_geo.commands.cli.parser import flag
from sthelix_geo.options import Option, scopes

_INTRODUCTION = """# Commands and options

<!-- Made by `make docs` from sthelix_geo/options and sthelix_geo/commands. -->

An option has one name everywhere: `min_area` in Python, `--min-area` on the command line and `MIN_AREA` in QGIS. A
command that writes takes `-o OUT`, and `--overwrite` to replace an earlier result. `python -m sthelix_geo` is the same
as `sthelix`, for where that program is not on the path.

A duration is a number and a unit, such as `90s`, `10min`, `1h 30min`, `2d` or `1year`; a bare number is seconds. A time
is written year first, such as `2024-06-01T12:00`.

The column *Input* says which kinds of input an option applies to. With any other kind it is refused by name, unless its
value is the default. Outlines have ids if `id_field` or `single` is given.

A refusal exits with status 2 and one message. In Python it is a `SthelixError`, and a note is a `SthelixWarning`.
"""


def options_page() -> str:
    blocks = [_INTRODUCTION]
    described_under: dict[Option, Command] = {}
    for command in all_commands().values():
        blocks += _section(command, described_under)
        for item in command.options.declared():
            described_under.setdefault(item, command)
    return page(blocks)


def _section(command: Command, described_under: dict[Option, Command]) -> list[str]:
    """An option that an earlier command has too is only named, with a link to that command."""
    new = []
    flags_by_link: dict[str, list[str]] = {}
    for item in command.options.declared():
        if item in described_under:
            link = link_to(described_under[item], page_name="")
            flags_by_link.setdefault(link, []).append(flag(item.name))
        else:
            new.append(item)
    shared = [f"As for {link}: {code_list(flags)}." for link, flags in flags_by_link.items()]
    return [f"## {command.name}", command.summary, f"    {command.example}", _paths(command), _table(new), *shared]


def _paths(command: Command) -> str:
    lines = [f"- `{argument.name.upper()}`: {argument.help}" for argument in command.arguments]
    if command.output:
        lines.append(f"- `OUT`: {command.output.help}")
    return "\n".join(lines)


def _table(options: list[Option]) -> str:
    if not options:
        return ""
    return table(["Option", "Value", "Default", "Input", "Meaning"], map(_row, options))


def _row(item: Option) -> list[str]:
    value = code_list(item.choices) or item.unit or item.kind
    if item.many:
        value += ", repeatable"
    default = f"`{item.shown_default}`" if item.shown_default else ""
    return [f"`{flag(item.name)}`", value, default, _scope_in_words(item.applies_to), item.help]


def _scope_in_words(scope: scopes.Scope) -> str:
    if set(scope) == set(scopes.ANY_INPUT):
        return "any"
    takes_all_outlines = set(scopes.OUTLINES) <= set(scope)
    names = ["outlines" if takes_all_outlines and kind in scopes.OUTLINES else kind.value for kind in scope]
    return ", ".join(dict.fromkeys(names))
