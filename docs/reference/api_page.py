"""docs/api.md, from the public signatures and docstrings."""

import inspect
import re
from typing import Any

from docs.reference import public
from docs.reference.markdown import code_list, link_to, page, table
from sthelix_geo.commands import Command, all_commands
from sthelix_geo.options import Option
from sthelix_geo.options.keywords import added_keywords

_INTRODUCTION = """# Python API

<!-- Made by `make docs` from the docstrings. -->

Every name here is an attribute of `sthelix_geo`. Data comes first, and options are keywords, which are explained in
[Commands and options](options.md). [Layers and files](layers.md) lists the fields of each result. The package has type
hints, so editors and type checkers know these names, the keywords of the functions, and what they return.
"""

_LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns")
_DOCTEST = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


def api_page() -> str:
    objects = public.declared_objects()
    blocks = [_INTRODUCTION, _contents(objects)]
    for name, documented in objects.items():
        blocks += _describe(name, documented, level="##")
    blocks += ["## Generated data", inspect.getdoc(public.synthetic) or ""]
    for name, documented in public.synthetic_objects().items():
        blocks += _describe(name, documented, level="###")
    errors = [[f"`{name}`", _summary(error)] for name, error in public.error_classes().items()]
    blocks += ["## Errors and warnings", table(["Class", "Meaning"], errors)]
    return page(blocks)


def _contents(objects: dict[str, Any]) -> str:
    rows = [[f"[`{name}`](#{_anchor(name, item)})", _summary(item)] for name, item in objects.items()]
    return table(["Name", "Purpose"], rows)


def _anchor(name: str, documented: Any) -> str:
    return f"class-{name.lower()}" if inspect.isclass(documented) else name


def _summary(documented: Any) -> str:
    first_paragraph, _, _ = public.sections_of(documented)[""].partition("\n\n")
    return _one_line(first_paragraph)


def _describe(name: str, documented: Any, level: str) -> list[str]:
    if public.is_property(documented):
        return [f"{level} `{name}`", *_docstring(name, documented)]
    if not inspect.isclass(documented):
        return [f"{level} `{name}`", _signature(name, documented), *_docstring(name, documented)]

    blocks = [f"{level} class `{name}`", *_docstring(name, documented)]
    constructor = public.constructor_of(documented)
    if constructor:
        blocks += [_signature(name, constructor), *_docstring(name, constructor)]
    for member_name, member in public.members_of(documented).items():
        blocks += _describe(f"{name}.{member_name}", member, f"{level}#")
    return blocks


def _signature(name: str, function: Any) -> str:
    """Without annotations, since the list of parameters gives the types."""
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in public.own_parameters(function)]
    if added_keywords(function):
        parameters.append(inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD))
    return _code_block(f"{name}{inspect.Signature(parameters)}")


def _docstring(name: str, documented: Any) -> list[str]:
    blocks = []
    for heading, text in public.sections_of(documented).items():
        examples = _DOCTEST.findall(text)
        if heading in _LISTS:
            entries = public.entries_in(_DOCTEST.sub("", text))
            is_parameters = heading == "Parameters"
            lines = _parameter_lines(name, documented, entries) if is_parameters else map(_entry_line, entries)
            blocks += [f"**{heading}**", "\n".join(lines), *map(_code_block, examples)]
            continue
        if heading not in ("", "Examples"):
            blocks.append(f"**{heading}**")
        blocks.append(_DOCTEST.sub(lambda example: _code_block(example[0]), _plain_code(text)))
    return blocks


def _parameter_lines(name: str, function: Any, entries: list[public.Entry]) -> list[str]:
    """Options that a command has too are only named, with a link to that command."""
    keywords = added_keywords(function)
    command = _command_like(name, keywords)
    linked = [item.name for item in keywords if item in command.options.declared()]
    lines = [_entry_line(entry) for entry in entries if entry.name not in linked]
    if linked:
        lines.append(f"- As for {link_to(command)}: {code_list(linked)}.")
    return lines


def _command_like(name: str, keywords: list[Option]) -> Command:
    """The command that has most of the keywords. Of equals, the one that exports the name, or has fewest others."""
    exported_name, _, _ = name.partition(".")

    def likeness(command: Command) -> tuple[int, bool, int]:
        declared = command.options.declared()
        shared = set(keywords).intersection(declared)
        return len(shared), exported_name in command.python, -len(declared)

    return max(all_commands().values(), key=likeness)


def _entry_line(entry: public.Entry) -> str:
    label = f"`{entry.name}` ({entry.type})" if entry.name else entry.type
    line = f"- {label}: {entry.description}" if entry.description else f"- {label}"
    return _one_line(line)


def _one_line(text: str) -> str:
    return " ".join(_plain_code(text).split())


def _plain_code(text: str) -> str:
    """Docstrings mark code with two backticks, and Markdown with one."""
    return text.replace("``", "`")


def _code_block(code: str) -> str:
    return f"```text\n{code}\n```"
