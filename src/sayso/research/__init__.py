"""Reports, and the research agent's parts for use in your own agent. `sayso.ask` runs the whole agent."""

from sayso import lazy_names

lazy_names.export(__name__)
