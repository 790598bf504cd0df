"""Loads the function, and calls it for each group that the task sends."""

from __future__ import annotations

import faulthandler
import gc
import io
import signal
import sys
from types import FrameType
from typing import cast

from faro_runner import channel, function
from faro_runner.errors import BadValue, Mistake, format_exception
from faro_runner.results import Results
from faro_runner.rows import OpenRowStream, RowStream


class Runner:
    def __init__(self) -> None:
        self._task = channel.Channel()
        self._settings = function.Settings(*self._task.receive())
        self._results = Results(self._task)
        self._rows = RowStream([])

    def run(self) -> None:
        self._prepare_process()
        try:
            call = function.load(self._settings)
        except BaseException as error:
            self._task.send(channel.MISTAKE, channel.text_body(self._explain_loading(error)))
            return
        self._task.send(channel.READY)
        # Rows come in thousands, and the collector would look through them all again and again.
        gc.freeze()
        gc.set_threshold(50_000)
        try:
            self._run_batches(call)
        except Mistake as mistake:
            self._note_position()
            self._task.send(channel.MISTAKE, channel.text_body(str(mistake)))
        except BadValue as error:
            self._task.send(channel.BAD_VALUE, channel.text_body(str(error)))

    def _prepare_process(self) -> None:
        # What the function prints must reach the log even if it then crashes.
        stdout = cast(io.TextIOWrapper, sys.stdout)
        stdout.reconfigure(line_buffering=True, errors="backslashreplace")
        faulthandler.enable(channel.STACK_FILE, all_threads=False)
        faulthandler.register(signal.SIGUSR2, channel.STACK_FILE, all_threads=False, chain=True)
        signal.signal(signal.SIGURG, self._note_position)
        signal.siginterrupt(signal.SIGURG, False)

    def _run_batches(self, call: function.GroupFunction) -> None:
        position = self._task.position
        add_group = self._results.add_group
        batch = self._task.receive()
        while batch is not None:
            items, is_last_open = batch
            keys = items[::2]
            streams = list(map(RowStream, items[1::2]))
            if is_last_open:
                streams[-1] = OpenRowStream(items[-1], self._task, self._results.send_soon)
            for index, rows in enumerate(streams):
                self._rows = rows
                position[0] = index
                position[1] = 0
                try:
                    add_group(call(keys[index], rows))
                except (Mistake, BadValue):
                    raise
                except BaseException as error:
                    self._report(error)
            if isinstance(streams[-1], OpenRowStream):
                streams[-1].close()
            self._results.flush()
            position[0] = position[1] = 0
            batch = self._task.ask(channel.NEXT_BATCH)

    def _note_position(self, _signal: int = 0, _frame: FrameType | None = None) -> None:
        self._task.position[1] = self._rows.rows_taken()
        self._task.position[2] = self._results.values_waiting()

    def _report(self, error: BaseException) -> None:
        import bdb  # Only now, since few runs need it.

        self._note_position()
        if isinstance(error, SystemExit):
            raise Mistake(f"the function called sys.exit({error.code!r})") from error
        if isinstance(error, bdb.BdbQuit):
            reason = (
                "the debugger was quit" if self._settings.debug else "a breakpoint needs --debug"
            )
            raise Mistake(reason) from error
        if self._settings.debug:
            self._debug(error)
        self._results.drop_group()
        # The position must stand until the answer.
        self._task.ask(channel.EXCEPTION, channel.text_body(self._traceback_of(error)))

    def _debug(self, error: BaseException) -> None:
        import pdb

        if sys.stdin.isatty() and isinstance(error, Exception):
            print(self._traceback_of(error))
            pdb.post_mortem(error.__traceback__)

    def _explain_loading(self, error: BaseException) -> str:
        start = f"cannot load {self._settings.users_path}"
        if isinstance(error, Mistake):
            return f"{start}: {error}"
        text = f"{start}:\n{self._traceback_of(error)}"
        if isinstance(error, ModuleNotFoundError):
            text += (
                f"\nThis is {sys.executable}. Install the module there, name another Python with "
                "--interpreter, or ship the module with --file."
            )
        return text

    def _traceback_of(self, error: BaseException) -> str:
        settings = self._settings
        return format_exception(
            error, settings.path, settings.users_path, self._rows.column_names()
        )


def main() -> None:
    Runner().run()
