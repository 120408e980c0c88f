"""What is wrong with a rule, and where."""

import linecache
import traceback
from typing import Self


class RuleError(ValueError):
    """In a function or a file, `filename` and `line` say where. In typed text, `text[start:stop]` is the term."""

    filename: str | None = None
    line: int | None = None
    start: int | None = None
    stop: int | None = None

    @classmethod
    def on_line(cls, problem: str, filename: str, line: int | None) -> Self:
        linecache.checkcache(filename)
        source = linecache.getline(filename, line or 0).strip()
        place = f"{filename}, line {line}" if line else filename
        error = cls(f"{place}: {problem}" + (f"\n    {source}" if source else ""))
        error.filename, error.line = filename, line
        return error

    @classmethod
    def raised_in(cls, filename: str, cause: BaseException) -> Self:
        """At the last line of that file which `cause` passed through."""
        lines = [at.lineno for at in traceback.extract_tb(cause.__traceback__) if at.filename == filename]
        if isinstance(cause, SyntaxError) and cause.filename == filename:
            return cls.on_line(f"SyntaxError: {cause.msg}", filename, cause.lineno)
        return cls.on_line(f"{type(cause).__name__}: {cause}", filename, lines[-1] if lines else None)

    def advising(self, advice: str) -> Self:
        """The same error, with a further line if there is any advice."""
        error = type(self)(f"{self}\n{advice}".rstrip())
        vars(error).update(vars(self))
        return error

    @classmethod
    def in_text(cls, problem: str, start: int, stop: int) -> Self:
        error = cls(problem)
        error.start, error.stop = start, stop
        return error
