"""Serializes a function and its parameters into files for `faro apply --python`."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import importlib.machinery
import importlib.util
import inspect
import io
import json
import linecache
import operator
import os
import pickle
import pkgutil
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ._errors import Error, UsageError

if sys.version_info >= (3, 14):
    import annotationlib

try:
    import cloudpickle
except ImportError:
    raise Error(
        f"sending a function needs cloudpickle, which {sys.executable} lacks; install it (on "
        'Debian, python3-cloudpickle), or name the function as "FILE:FUNCTION"'
    ) from None

MODULE_NAME = "faro_function.py"


def serialize_function(
    function: Callable[..., object] | str,
    params: Mapping[str, object],
    directory: str,
    for_this_python: bool,
) -> list[str]:
    """Writes the files that _loader.py reads into `directory`. Returns the command's arguments."""
    if isinstance(function, str):
        function = _import_function(function)
    name = getattr(function, "__name__", "")
    if not name.isidentifier():
        name = "function"
    if params:
        _check_signature(function, name, params)
        function = functools.partial(function, **params)
    pickled, sources = _pickle_function(function)
    header = {
        "name": name,
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "cloudpickle": cloudpickle.__version__,
        "path": [os.path.abspath(entry) for entry in sys.path] if for_this_python else [],
        "sources": sources,
    }

    module = Path(directory, MODULE_NAME)
    module.write_bytes(pkgutil.get_data(__package__, "_loader.py") or b"")
    data = module.with_suffix(".pickle")
    with data.open("wb") as file:
        file.write(json.dumps(header).encode() + b"\n")
        file.write(pickled)
    return [f"--python={module}:{name}", f"--file={data}"]


def _check_signature(
    function: Callable[..., object], name: str, params: Mapping[str, object]
) -> None:
    try:
        if sys.version_info >= (3, 14):
            # An annotation may refer to a name that is imported only for type checking.
            signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
        else:
            signature = inspect.signature(function)
    except ValueError:  # A C function may have no signature.
        return
    try:
        signature.bind_partial(**params)
    except TypeError as error:
        raise UsageError(f"params: {name}() {error}") from None


def _import_function(name: str) -> Callable[..., object]:
    """Imports FILE:FUNCTION, for params that cannot be passed on a command line."""
    file, _, attribute = name.rpartition(":")
    spec = importlib.util.spec_from_file_location(Path(file).stem, file)
    if spec is None or spec.loader is None or not os.path.isfile(file):
        raise UsageError(f"{name!r} is not FILE:FUNCTION, with a Python file that exists")
    module = importlib.util.module_from_spec(spec)
    with contextlib.ExitStack() as cleanup:
        directory = os.path.dirname(os.path.abspath(file))
        sys.path.insert(0, directory)
        cleanup.callback(sys.path.remove, directory)
        # A dataclass looks its module up while it is defined.
        if sys.modules.setdefault(spec.name, module) is module:
            cleanup.callback(sys.modules.pop, spec.name)
        spec.loader.exec_module(module)
    function: Callable[..., object] | None = getattr(module, attribute, None)
    if not callable(function):
        raise UsageError(f"{file} has no function {attribute!r}")
    return function


def _pickle_function(function: Callable[..., object]) -> tuple[bytes, dict[str, list[str]]]:
    """Returns the pickle, and for tracebacks the source lines of each file or cell in it."""
    buffer = io.BytesIO()
    module_count = len(sys.modules)
    with _register_user_modules_by_value() as user_modules:
        pickler = _Pickler(buffer, user_modules)
        try:
            pickler.dump(function)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise Error(
                f"the function cannot be sent, with its params and the globals that it uses: "
                f"{error}; open files, connections and locks inside the function, or name it as "
                '"FILE:FUNCTION"'
            ) from error
    if pickler.has_lazy_imports and len(sys.modules) > module_count:
        return _pickle_function(function)  # Lazy imports may have loaded user modules.
    return buffer.getvalue(), {name: linecache.getlines(name) for name in pickler.file_names}


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, user_modules: set[str]) -> None:
        super().__init__(file)
        self.user_modules = user_modules
        self.file_names: set[str] = set()
        self.has_lazy_imports = False

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):
            self.file_names.add(value.co_filename)
        if isinstance(value, ModuleType) and value.__name__.split(".")[0] in self.user_modules:
            # cloudpickle's reducer recurses infinitely on modules that import each other.
            excluded = "__builtins__", "__loader__", "__spec__"
            members = {name: item for name, item in vars(value).items() if name not in excluded}
            return ModuleType, (value.__name__,), members
        if type(value).__name__ == "_FIELD_BASE" and type(value).__module__ == "dataclasses":
            # These sentinels are compared by identity. cloudpickle before 3.0 copies them, and
            # `asdict` then finds no fields.
            return getattr, (dataclasses, repr(value))
        if sys.version_info >= (3, 14) and isinstance(value, annotationlib.ForwardRef):
            # A ForwardRef, as in a dataclass field, refers to its class and module namespaces.
            return annotationlib.ForwardRef, (value.__forward_arg__,)
        if sys.version_info >= (3, 15) and isinstance(value, types.LazyImportType):
            self.has_lazy_imports = True
            return operator.getitem, ([value.resolve()], 0)
        try:
            return super().reducer_override(value)
        except NameError:
            # cloudpickle evaluates annotations, whose names may be imported only for type checking.
            if sys.version_info >= (3, 14) and isinstance(value, types.FunctionType):
                return super().reducer_override(_copy_with_text_annotations(value))
            raise


if sys.version_info >= (3, 14):

    def _copy_with_text_annotations(function: types.FunctionType) -> types.FunctionType:
        copy = types.FunctionType(
            function.__code__,
            function.__globals__,
            argdefs=function.__defaults__,
            closure=function.__closure__,
            kwdefaults=function.__kwdefaults__,
        )
        for name in "__name__", "__qualname__", "__module__", "__doc__", "__dict__":
            setattr(copy, name, getattr(function, name))
        copy.__annotations__ = annotationlib.get_annotations(
            function, format=annotationlib.Format.STRING
        )
        return copy


@contextlib.contextmanager
def _register_user_modules_by_value() -> Iterator[set[str]]:
    """Yields the names of the user's top-level modules, which workers are not expected to have."""
    modules = {
        name: module for name, module in sys.modules.copy().items() if type(module) is ModuleType
    }
    compiled = {name.split(".")[0] for name, module in modules.items() if _is_compiled(module)}
    user_modules = {
        name
        for name, module in modules.items()
        if name == module.__name__
        and "." not in name
        and name not in compiled
        and _is_user_module(module)
    } - {"__main__", __package__}
    with contextlib.ExitStack() as cleanup:
        for name in user_modules - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(modules[name])
            cleanup.callback(cloudpickle.unregister_pickle_by_value, modules[name])
        yield user_modules


def _is_compiled(module: ModuleType) -> bool:
    return isinstance(vars(module).get("__loader__"), importlib.machinery.ExtensionFileLoader)


def _is_user_module(module: ModuleType) -> bool:
    """Returns whether `module` is neither in the standard library nor installed."""
    paths = list(vars(module).get("__path__") or [vars(module).get("__file__")])
    return all(path and not _is_library_directory(Path(path).resolve().parent) for path in paths)


@functools.cache
def _is_library_directory(directory: Path) -> bool:
    return (
        directory == Path(sysconfig.get_path("stdlib")).resolve()
        or not {"site-packages", "dist-packages"}.isdisjoint(directory.parts)
        or any(directory.glob("*.dist-info"))  # Created by `pip install --target`.
    )
