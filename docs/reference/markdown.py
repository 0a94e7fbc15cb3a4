"""Pieces of Markdown. A page is a list of blocks, with a blank line between them."""

from collections.abc import Iterable, Sequence

from sthelix_geo.commands import Command


def page(blocks: Iterable[str]) -> str:
    """The blocks that are not empty, as the text of a file."""
    return "\n\n".join(block.rstrip() for block in blocks if block) + "\n"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = "|" + "---|" * len(headings)
    return "\n".join([_row(headings), rule, *map(_row, rows)])


def _row(cells: Sequence[str]) -> str:
    escaped = [cell.replace("|", r"\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def code_list(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def link_to(command: Command, page_name: str = "options.md") -> str:
    """A link to a command's section of the page of options."""
    anchor = command.name.replace(" ", "-")
    return f"[{command.name}]({page_name}#{anchor})"
