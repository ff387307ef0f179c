"""Entry point of `sayso` and `python -m sayso`. Imports wait until Ctrl-C can be handled."""

import os
import sys


def main() -> None:
    # NumPy's idle threads would otherwise spin, from its import on, on cores that the models need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    try:
        from sayso.cli import main as command

        command(prog_name="sayso")
    except BaseException as error:
        if _is_from_ctrl_c(error):
            exec("")  # Clears CPython's note of a Ctrl-C in generated code, which would replace this status.
            sys.exit(130)
        raise


def _is_from_ctrl_c(error: BaseException | None) -> bool:
    """An interrupted import may come out as another error, such as a compiled module's ImportError."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_from_ctrl_c(error.__context__))


if __name__ == "__main__":
    # `python -m` puts the working folder first, and no module may come from there.
    if os.path.isdir(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):  # noqa: PTH112, PTH121
        del sys.path[0]
    main()
