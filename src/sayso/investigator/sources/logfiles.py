"""Read log files in a stream: plain text, JSON Lines, a JSON array or a table."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from sayso.core.failures import FailureClass, ToolError
from sayso.core.text import counted, storable
from sayso.investigator.analysis.logs import LogSurvey
from sayso.investigator.analysis.patterns import Line
from sayso.investigator.observations import Reading, name_key
from sayso.investigator.sources import log_lines
from sayso.investigator.sources.export import UNREADABLE, File
from sayso.investigator.sources.records import entries
from sayso.investigator.timestamps import TimestampParser, Window

# A field of the line, and not a parameter of a URL in it.
_SERVICE = re.compile(r'(?<![\w?&-])(?:service|app)="?([\w./-]{1,200})')
_CRASHES = ("panic: ", "fatal error: ", "Exception in thread")
_SYSLOG_TAG = re.compile(r" (?![A-Z]+ )[\w.-]+ ([\w./-]{1,200})(?:\[\d+\])?:")


def read_logs(
    files: Sequence[File], window: Window, zone: str, service: str = "", containing: str = ""
) -> Reading:
    survey, wanted = LogSurvey(window), name_key(service)
    readers = [LogReader(file, TimestampParser(zone, window.alert)) for file in files]
    for reader in readers:
        lines = log_lines.folded(reader.lines())
        lines = (line for line in lines if name_key(line.service) == wanted) if wanted else lines
        (survey.add_baseline if reader.file.in_baseline else survey.add)(lines)
    cuts = [problem for reader in readers if reader.read for problem in reader.faults()]
    unread = [problem for reader in readers if not reader.read for problem in reader.faults()]
    if unread and not any(reader.read for reader in readers):
        raise ToolError("; ".join(unread), FailureClass.BUG)
    gaps = [gap for reader in readers for gap in reader.gaps()]
    notes = [note for reader in readers for note in reader.stamps.notes(reader.file.name)]
    return survey.reading(containing, cuts, gaps, notes, unread)


class LogReader:
    def __init__(self, file: File, stamps: TimestampParser) -> None:
        self.file, self.stamps, self._service = file, stamps, file.service
        self._is_syslog = file.service.rstrip("-0123456789") in ("syslog", "messages")
        self.read = self._malformed = 0
        self._fault = ""

    def lines(self) -> Iterator[Line]:
        above = None
        try:
            for number, entry in entries(self.file):
                if line := self._line_of(entry, number) or _crash(entry, number, above):
                    if above:
                        yield above
                    above = line
                elif above and isinstance(entry, str) and log_lines.continues(entry):
                    above = log_lines.with_trace_line(above, entry)
                else:
                    self._malformed += bool(str(entry).strip())
        except UNREADABLE as error:
            self._fault = self.file.cut_by(error)
        if above:
            yield above

    def faults(self) -> list[str]:
        if self._fault:
            return [self._fault]
        if self._malformed and not self.read:
            return [f"{self.file.name} could not be read: no line with a time was found"]
        return []

    def gaps(self) -> list[str]:
        skipped = f"{self.file.name}: {counted(self._malformed, 'malformed line')} skipped"
        return [skipped] * bool(self._malformed and self.read)

    def _line_of(self, entry: object, number: int) -> Line | None:
        record = log_lines.parse_record(entry.rstrip(",\n")) if isinstance(entry, str) else entry
        if isinstance(record, dict):
            found = log_lines.read_record(record)
            moment = self.stamps.read(found.get("time"))
        elif isinstance(entry, str) and entry[:1] != "{":
            moment, found = self._plain(log_lines.without_colour(entry))
        else:
            return None
        if moment is None:
            return None
        self.read += 1
        service, trace = str(found.get("service") or self._service)[:200], found.get("trace")
        message = found["message"]
        if not isinstance(entry, str):  # Only the JSON of a whole file can hold half a surrogate pair.
            service, message = storable(service), storable(message)
        return Line(moment, service, message, self.file.name, number, str(trace)[:64] if trace else None)

    def _plain(self, text: str) -> tuple[float | None, dict[str, Any]]:
        if not (stamp := self.stamps.find(text)):
            return None, {}
        moment, start, end = stamp
        if self.read and text[:start].strip(" [") and log_lines.continues(text):
            return None, {}  # A time that a stack trace quotes.
        if wrapped := log_lines.CONTAINER_STREAM.match(text, end):
            return moment, log_lines.unwrapped(text[wrapped.end() :])
        if text[end : end + 2] == " {" and log_lines.parse_record(text[end + 1 :]):
            return moment, log_lines.unwrapped(text[end + 1 :])
        named = _SERVICE.search(text, 0, 300) if "=" in text else None
        if not named and (self._is_syslog or text[start : start + 3].isalpha()):
            named = _SYSLOG_TAG.match(text, end)
        level = log_lines.level_prefix(text) or log_lines.level_prefix(text[end + 1 :])
        return moment, {"service": named and named[1], "message": level + (text[:start] + text[end:]).strip()}


def _crash(entry: object, number: int, above: Line | None) -> Line | None:
    """A runtime writes a program's crash with no time, and it is no part of whatever was logged last."""
    if above and isinstance(entry, str) and entry.startswith(_CRASHES):
        return above._replace(message=f"FATAL {entry.strip()}", number=number, trace=None)
    return None
