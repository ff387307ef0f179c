# The public names. `lazy_names.py` reads this list, so write one import to a line.

from sayso.research.agent import research_tools as research_tools
from sayso.research.brief import Citation as Citation
from sayso.research.brief import Conflict as Conflict
from sayso.research.brief import Sentence as Sentence
from sayso.research.check.brief import BriefCheck as BriefCheck
from sayso.research.quoting.planner import LocalPlanner as LocalPlanner
from sayso.research.reports.agent import refresh_report as refresh_report
from sayso.research.reports.agent import report as report
from sayso.research.reports.files import report_file as report_file
from sayso.research.reports.report import Report as Report
from sayso.research.reports.report import Section as Section
