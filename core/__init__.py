"""The science of openshut. Each name is imported on first use, so that commands start quickly."""

from importlib import import_module
from typing import Any

_MODULES = {
    "core.errors": "InputError",
    "core.spec": "Spec",
    "core.problem": "Problem load",
    "core.channel.record": "Record trim_to_openings",
    "core.channel.grouping": "read_idealized_bursts",
    "core.channel.mechanism": "Mechanism as_mechanism",
    "core.channel.sources": "build_mechanism",
    "core.channel.popen": "DoseResponse",
    "core.channel.likelihood": "Apparent ln_likelihood",
    "core.posterior": "LogPosterior SOLVER_OPTIONS",
    "core.fitter": "Estimate FAILURE_COST FitResult HJCFitter quick_fit",
    "core.inference.priors": "LogUniformPrior Prior UniformPrior",
    "core.inference.laplace": "GaussianApproximation gaussian_approximation hessian",
    "core.inference.chain": "Chain",
    "core.inference.samplers": "Samples adaptive_sample mwg_sample sample",
    "core.inference.kernels": "Kernel MALAKernel MALAResult RWMKernel RWMResult smMALAKernel smMALAResult",
    "core.inference.diagnostics": "autocorrelation effective_sample_size potential_scale_reduction significant_lags",
    "core.inference.evidence": "bridge_sampling",
    "core.analysis.predict": "predict",
    "core.analysis.simulate": "simulate_and_refit simulate_records",
    "core.analysis.candidate": "Candidate",
    "core.analysis.compare": "compare",
    "core.analysis.sensitivity": "sensitivity",
    "core.figures": "write_figures",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'core' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
