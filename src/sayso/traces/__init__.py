"""Views of a run's journal, for people and for other systems. Each is redacted."""

from sayso.traces.counts import Summary, summary
from sayso.traces.lines import timeline
from sayso.traces.otel import export
from sayso.traces.rows import records

__all__ = ["Summary", "export", "records", "summary", "timeline"]
