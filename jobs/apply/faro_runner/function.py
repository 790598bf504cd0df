"""Loads the user's function, and checks that it can be called."""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any, NamedTuple

from faro_runner.errors import Mistake

Row = dict[str, Any]
GroupFunction = Callable[[Any, Iterable[Row]], Any]


class Settings(NamedTuple):
    path: str
    users_path: str
    name: str
    params: dict[str, str]
    takes_frames: bool
    empty_dtypes: dict[str, str]
    debug: bool


def load(settings: Settings) -> GroupFunction:
    """Raises Mistake, or whatever the user's module does."""
    module = _import_file(settings.path)
    function = getattr(module, settings.name, None)
    if not callable(function):
        raise Mistake(_explain_missing(module, settings))

    # A function over frames gets the key only if it must.
    takes_key = not settings.takes_frames or _refusal(function, 1, settings) is not None
    refusal = _refusal(function, 2, settings) if takes_key else None
    if refusal is not None:
        words = ["key", "frame" if settings.takes_frames else "rows"]
        words += [f"{name}=..." for name in settings.params]
        raise Mistake(f"it cannot be called as {settings.name}({', '.join(words)}): {refusal}")
    if settings.params:
        function = functools.partial(function, **settings.params)
    if not settings.takes_frames:
        return function  # type: ignore[no-any-return]

    try:
        from faro_runner import frames
    except ModuleNotFoundError as error:
        raise Mistake(f"--pandas needs {error.name}, which {sys.executable} lacks") from error
    return frames.over_frames(function, takes_key, settings.empty_dtypes)


def _import_file(path: str) -> ModuleType:
    sys.path[:1] = [os.path.dirname(path), os.getcwd()]  # In place of the runner's directory.
    sys.argv[:] = [path]
    name = os.path.splitext(os.path.basename(path))[0]
    if name in sys.modules:  # Such as json.py, which must not replace the module that is in use.
        name += "_of_user"
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.machinery.ModuleSpec(name, loader, origin=path)
    spec.has_location = True
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _explain_missing(module: ModuleType, settings: Settings) -> str:
    names = [
        name
        for name, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__
    ]
    others = f"; it has {', '.join(names[:20])}" if names else ""
    return f"it has no function {settings.name}{others}"


def _refusal(function: Callable[..., Any], arguments: int, settings: Settings) -> str | None:
    """Why the function refuses that many arguments and the params, if it does."""
    try:
        if sys.version_info >= (3, 14):
            import annotationlib

            # An annotation may name what only a type checker imports.
            signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
        else:
            signature = inspect.signature(function)
    except ValueError:  # A function in C need not have one.
        return None
    try:
        signature.bind(*[None] * arguments, **settings.params)
    except TypeError as error:
        return str(error)
    return None
