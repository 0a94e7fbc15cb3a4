"""sthelix_geo/__init__.pyi, which shows editors and type checkers what the package loads only on first use."""

import ast
import builtins
import inspect
from typing import Any

from docs.reference import public
from sthelix_geo.options import Option
from sthelix_geo.options.keywords import added_keywords

_HEADER = "# Made by `make docs` from sthelix_geo/commands and sthelix_geo/options. Do not edit it."
_IMPORTS_OF_OPTIONS = {
    "from collections.abc import Iterable",
    "from datetime import timedelta",
    "from typing import Any",
    "from typing import Literal",
}
# The other kinds take many types: text may be a number, such as a level, and a CRS is whatever pyproj reads.
_TYPE_OF_KIND = {
    "field": "str",
    "number": "float",
    "integer": "int",
    "flag": "bool",
    "duration": "str | float | timedelta",
}


def stub() -> str:
    """A function with options is written out with each as a keyword. Anything else is imported from its module."""
    objects = public.declared_objects() | public.error_classes()
    imports = _IMPORTS_OF_OPTIONS | {"from sthelix_geo import synthetic as synthetic"}
    functions = []
    for name, exported in objects.items():
        if added_keywords(exported):
            module = ast.parse(inspect.getsource(inspect.getmodule(exported)))
            definition = _definition_in(module, name)
            needed = _names_in_annotations(definition) - objects.keys()
            imports |= {_import_of(needed_name, module, exported.__module__) for needed_name in needed}
            functions.append(_function(definition, exported))
        else:
            imports.add(f"from {exported.__module__} import {name} as {name}")
    names = "".join(f'    "{name}",\n' for name in sorted([*objects, "synthetic"]))
    blocks = [_HEADER, "\n".join(sorted(imports)), "__version__: str", f"__all__ = [\n{names}]", *functions]
    return "\n\n".join(blocks) + "\n"


def _definition_in(module: ast.Module, name: str) -> ast.FunctionDef:
    """Annotations are taken from the source. How they print at run time depends on the versions of other packages."""
    return next(node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == name)


def _names_in_annotations(definition: ast.FunctionDef) -> set[str]:
    arguments = definition.args.args + definition.args.kwonlyargs
    annotations = [definition.returns, *(argument.annotation for argument in arguments)]
    names = set()
    for annotation in annotations:
        expression = ast.parse(_source_of(annotation))
        names |= {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}
    return names - vars(builtins).keys()


def _source_of(annotation: Any) -> str:
    """An annotation's text, without the quotes of a forward reference."""
    is_quoted = isinstance(annotation, ast.Constant) and isinstance(annotation.value, str)
    return annotation.value if is_quoted else ast.unparse(annotation)


def _import_of(name: str, module: ast.Module, module_name: str) -> str:
    """The statement that gives a name the meaning that it has in a module."""
    for node in ast.walk(module):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for alias in node.names:
            if (alias.asname or alias.name) == name:
                origin = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
                return f"{origin}import {ast.unparse(alias)}"
    return f"from {module_name} import {name}"


def _function(definition: ast.FunctionDef, function: Any) -> str:
    parameters = inspect.signature(function).parameters

    def declare(argument: ast.arg) -> str:
        has_default = parameters[argument.arg].default is not inspect.Parameter.empty
        default = " = ..." if has_default else ""
        return f"{argument.arg}: {_source_of(argument.annotation)}{default}"

    positional = [declare(argument) for argument in definition.args.args]
    keywords = [declare(argument) for argument in definition.args.kwonlyargs]
    options = [f"{item.name}: {_type_of(item)} = ..." for item in added_keywords(function)]
    lines = "".join(f"    {parameter},\n" for parameter in [*positional, "*", *keywords, *options])
    return f"def {definition.name}(\n{lines}) -> {_source_of(definition.returns)}: ..."


def _type_of(item: Option) -> str:
    if item.choices:
        one = f"Literal[{', '.join(map(repr, item.choices))}]"
    elif item.kind in _TYPE_OF_KIND:
        one = _TYPE_OF_KIND[item.kind]
    else:
        return "Any"
    return f"{one} | Iterable[{one}] | None" if item.many else f"{one} | None"
