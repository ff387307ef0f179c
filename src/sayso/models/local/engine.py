"""ONNX Runtime, set up to be quiet: no telemetry, no logging, and no threads that spin while idle."""

import os
from pathlib import Path
from typing import Any

from sayso import settings

_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")


def session(graph: Path, *, optimise: bool = False) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = settings.threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not optimise:  # Our own graphs are written as they should run.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # Shapes change with every text.
    return runtime.InferenceSession(str(graph), options, providers=[*gpus(), _CPU])


def gpus() -> list[str]:
    """The GPU providers that the installed build of ONNX Runtime has."""
    return [name for name in _GPUS if name in _runtime().get_available_providers()]


def _runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read at import; official builds report by default.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime
