"""The FILE of `faro apply --python` for a pickled function. _serialization.py copies it.

This module runs on the workers, which need not have this package or the same Python version."""

from __future__ import annotations

import json
import linecache
import os
import pickle
import sys

from faro_runner.errors import Mistake  # The command shows it without a traceback.


def load_function() -> dict[str, object]:
    """Unpickles the function, and returns a dict from its name to the function."""
    with open("faro_function.pickle", "rb") as file:
        header = json.loads(file.readline())
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        if version != header["python"]:
            raise Mistake(
                f"it comes from Python {header['python']}, but {sys.executable} is "
                f"Python {version}; name one of the same version with interpreter=, or name the "
                'function as "FILE:FUNCTION"'
            )
        sys.path += [entry for entry in [os.getcwd(), *header["path"]] if entry not in sys.path]
        try:
            import cloudpickle
        except ImportError:
            raise Mistake(
                f"it needs cloudpickle, which {sys.executable} lacks; install it on "
                'every worker, or name the function as "FILE:FUNCTION"'
            ) from None

        for name, lines in header["sources"].items():
            # linecache never validates an entry whose mtime is None against the file.
            linecache.cache[name] = (sum(map(len, lines)), None, lines, name)
        try:
            return {header["name"]: pickle.load(file)}
        except Exception as error:
            message = f"{sys.executable} cannot unpickle it: {type(error).__name__}: {error}"
            if cloudpickle.__version__ != header["cloudpickle"]:
                message += (
                    f"; it has cloudpickle {cloudpickle.__version__}, and the function was sent "
                    f"by {header['cloudpickle']}"
                )
            raise Mistake(message) from None


globals().update(load_function())
