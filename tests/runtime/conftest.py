import pytest

from sayso import Agent, AgentConfig, BudgetLimits, Model, Runs, tool
from sayso.testing import FakeClock, ScriptedModel


@pytest.fixture
def ran():
    """What the tools were really asked to do, in order."""
    return []


@pytest.fixture
def search(ran):
    @tool(read_only=True)
    async def search(query: str) -> str:
        """Search the notes."""
        ran.append(query)
        return f"a note on {query}"

    return search


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def make(search, clock):
    """An agent that follows a script, by default with `search`. Keywords are limits or its config."""

    def make(script, tools=None, *, name="agent", output_type=None, deps=None, **settings):
        limits = {key: settings.pop(key) for key in list(settings) if key.startswith("max_")}
        return Agent(
            script if isinstance(script, Model) else ScriptedModel(script),
            [search] if tools is None else tools,
            name=name,
            limits=BudgetLimits(**limits),
            config=AgentConfig(**settings),
            output_type=output_type,
            deps=deps,
            runs=Runs(clock=clock),
        )

    return make


@pytest.fixture
def events():
    """A run's events of one kind."""
    return lambda run, kind: [event for event in run.events if event.kind == kind]
