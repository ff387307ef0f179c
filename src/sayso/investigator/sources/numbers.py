"""Read a table's numbers, with their units and in any locale's separators."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sayso.investigator.analysis.series import LARGEST_VALUE, Series

_MISSING = frozenset(("", "-", "nan", "na", "n/a", "#n/a", "null", "none"))
_QUANTITY = re.compile(r"([-+]?[\d.,][\d.,'’\s]{0,40}?(?:[Ee][-+]?\d{1,3})?)\s?([^\d\s.,]{0,3})")
# A number's digits, by its decimal mark.
_WRITTEN = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}'’\s]\d{{2,3}})*[{other}'’\s]\d{{3}})([{mark}]\d*)?([Ee].+)?"
    )
    for mark, other in (".,", ",.")
}
_MARK_BY_DELIMITER = {",": ".", ";": ","}
# Times become seconds and sizes bytes, so that `900ms` and `1.2s` compare. `m` may be minutes or thousandths.
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
_BYTES = (
    {"B": 1.0, "kB": 1e3}
    | {f"{prefix}B": 1000.0**power for power, prefix in enumerate("KMGT", 1)}
    | {f"{prefix}{end}": 1024.0**power for power, prefix in enumerate("KMGT", 1) for end in ("i", "iB")}
)
_UNITS = {
    written: (unit, factor)
    for unit, factors in {"": {"": 1.0}, "%": {"%": 1.0}, "s": _SECONDS, "bytes": _BYTES}.items()
    for written, factor in factors.items()
}


class Numbers:
    """One file's numbers. One such as 1,250 waits until the others have shown the decimal mark."""

    def __init__(self, delimiter: str) -> None:
        self._delimiter = delimiter
        self._marks: defaultdict[int, set[str]] = defaultdict(set)
        self._waiting: list[tuple[int, Series, float, float, float]] = []

    def add(self, cell: str, column: int, series: Series, moment: float) -> None:
        """Add the cell to the series. Raises ValueError if it is neither a number nor a sign of none."""
        if cell[-4:-3] != "." and cell.replace(".", "", 1).isdecimal() and len(cell) < 100:
            if "." in cell:
                self._marks[column].add(".")
            series.points.append((moment, float(cell)))
        elif cell.strip().lower() not in _MISSING:
            self._add_written(cell.strip().replace("\N{MINUS SIGN}", "-"), column, series, moment)

    def settle(self) -> Iterator[tuple[Series, float]]:
        """Add those that waited: by their column, else the file, else the delimiter. Yield the rest."""
        in_file = set().union(*self._marks.values())
        for column, series, moment, with_point, with_comma in self._waiting:
            evidence = (self._marks[column], in_file, set(_MARK_BY_DELIMITER.get(self._delimiter, "")))
            if marks := next((marks for marks in evidence if len(marks) == 1), None):
                series.points.append((moment, with_point if "." in marks else with_comma))
            else:
                yield series, min(with_point, with_comma, key=abs)

    def _add_written(self, cell: str, column: int, series: Series, moment: float) -> None:
        if not (found := _QUANTITY.fullmatch(cell)) or found[2] not in _UNITS:
            raise ValueError(cell)
        unit, factor = _UNITS[found[2]]
        values = {
            mark: factor * float(re.sub(rf"[^\dEe+{mark}-]", "", found[1]).replace(",", "."))
            for mark, written in _WRITTEN.items()
            if written.fullmatch(found[1])
        }
        if not values or max(map(abs, values.values())) >= LARGEST_VALUE:
            raise ValueError(cell)
        series.unit = unit or series.unit
        series.with_unit += bool(unit)
        if len(set(values.values())) > 1:
            self._waiting.append((column, series, moment, values["."], values[","]))
            return
        if len(values) == 1:
            self._marks[column].update(values)
        series.points.append((moment, max(values.values())))
