"""A scripted model, a fake clock and injected faults, for our tests and yours."""

from sayso.testing.clock import FakeClock
from sayso.testing.faults import Crash, Delay, Hang, crash_after, with_faults
from sayso.testing.scripted import ScriptedModel, call

__all__ = ["Crash", "Delay", "FakeClock", "Hang", "ScriptedModel", "call", "crash_after", "with_faults"]
