"""Run a whole case file against a built-in agent or a user's."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sayso.core.errors import SaysoError
from sayso.core.result import Run
from sayso.evals.case_file import Scenario, Suite, read_suite
from sayso.evals.case_runner import CaseRunner, Subject, eval_home
from sayso.evals.evaluate import EvalReport, evaluate_cases
from sayso.evals.recordings import Recording
from sayso.evals.subjects import EvalJob, built_in
from sayso.progress import SILENT, Progress
from sayso.runtime.agent import Agent
from sayso.runtime.runs import Runs


@dataclass(frozen=True)
class Evaluation:
    report: EvalReport
    runs: dict[str, Run]
    """Each case's first run."""


def evaluate_file(
    path: str | os.PathLike[str],
    agent: Agent | None = None,
    *,
    model: str | None = None,
    repeat: int = 1,
    replay: bool = False,
) -> EvalReport:
    """Run a case file on `agent`, by default the built-in one that it names. No write tool is called."""
    job = EvalJob(read_suite(Path(path)), eval_runs(), model, replay=replay)
    return evaluate_suite(job, subject_of(job, agent), repeat).report


def eval_runs() -> Runs:
    eval_home().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Runs(eval_home())


def subject_of(job: EvalJob, agent: Agent | None) -> Subject:
    if job.model and (agent or job.replay):
        raise SaysoError("--model chooses a built-in agent's LLM; it goes with neither --app nor --replay")
    return Subject(agent) if agent else built_in(job)


def evaluate_suite(job: EvalJob, subject: Subject, repeat: int) -> Evaluation:
    recordings = _recordings(job.suite) if job.replay else {}
    suite = job.suite.only(tuple(recordings))
    if skipped := len(job.suite.cases) - len(suite.cases):
        job.progress.note(f"{skipped} of {len(job.suite.cases)} cases have no recording, and are not run")
    done = run_cases(suite.cases, CaseRunner(subject, job.runs, recordings), repeat, job.progress)
    revision = subject.revision | {"cases": suite.digest} | ({"model": "recording"} if recordings else {})
    return replace(done, report=replace(done.report, revision=revision))


def run_cases(
    cases: Sequence[Scenario], runner: CaseRunner, repeat: int, progress: Progress = SILENT
) -> Evaluation:
    runs: dict[str, Run] = {}
    with progress.task("Running cases", len(cases) * repeat) as advance:

        def run_case(case: Scenario) -> Run:
            run = runner.run(case)
            runs.setdefault(case.case_id, run)
            advance(1)
            return run

        report = evaluate_cases(cases, run_case, repeat=repeat)
    # A script's draft says nothing about how well the agent's own model drafts.
    scripted = {case.case_id for case in cases if case.script}
    results = (replace(it, first_try=None) if it.case_id in scripted else it for it in report.results)
    return Evaluation(EvalReport(tuple(results)), runs)


def _recordings(suite: Suite) -> dict[str, Recording]:
    found = {c.case_id: Recording.read(suite.folder / c.recording) for c in suite.cases if c.recording}
    if not found:
        raise SaysoError(f"{suite.path}: no case has a recording; make one with `sayso eval add RUN`")
    return found
