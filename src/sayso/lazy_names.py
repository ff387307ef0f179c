"""A package's public names, listed in its `__init__.pyi` and each imported when it is first used."""

import sys


def export(package: str) -> None:
    """Give the package its `__all__`, `__dir__` and `__getattr__`."""
    namespace = vars(sys.modules[package])
    # Not `pathlib`: importing it takes longer than all the rest, and Ctrl-C is not handled yet.
    with open(f"{namespace['__path__'][0]}/__init__.pyi", encoding="utf-8") as stub:  # noqa: PTH123
        modules = {words[3]: words[1] for words in map(str.split, stub) if words[:1] == ["from"]}

    def load(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        from importlib import import_module

        namespace[name] = getattr(import_module(modules[name]), name)
        return namespace[name]

    namespace.update(__all__=sorted(modules), __dir__=lambda: sorted(modules), __getattr__=load)
