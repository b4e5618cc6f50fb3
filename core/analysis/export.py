"""A `sample` job's draws after burn-in, for other programs. Both forms raise `KeyError` while there are none."""

from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.analysis.draws import chains
from core.analysis.steps import Files, Job
from core.inference.chain import Chain
from core.spreadsheet import to_csv

NETCDF_VERSION = 1


def draws_csv(job: Job, files: Files) -> bytes:
    """A row for each draw: its chain, its number, the free rates and the log posterior, to every digit."""
    kept = _with_draws(job, files)
    rows = (
        [index, draw, *rates.tolist(), float(density)]
        for index, chain in enumerate(kept)
        for draw, (rates, density) in enumerate(zip(chain.kept(), chain.log_posterior[chain.burnin :], strict=True))
    )
    return to_csv(["chain", "draw", *(kept[0].names or ()), "log_posterior"], rows)


def draws_arviz(job: Job, files: Files) -> bytes:
    """A netCDF file for `arviz.from_netcdf`, with the chains cut to the shortest. Rates are indexed by name."""
    import h5netcdf
    import h5py

    kept = [chain for chain in _with_draws(job, files) if chain.n > chain.burnin]
    n, names = min(chain.n - chain.burnin for chain in kept), kept[0].names or ()
    fields = {"posterior": {"rates": "samples"}, "sample_stats": {"lp": "log_posterior", "diverging": "divergent"}}
    content = BytesIO()
    with h5netcdf.File(content, "w") as file:
        file.attrs["openshut_draws"] = NETCDF_VERSION
        for title, variables in fields.items():
            group = file.create_group(title)
            axes = {"chain": np.arange(len(kept)), "draw": np.arange(n)}
            if title == "posterior":
                axes["rate"] = np.array(names, dtype=h5py.string_dtype())
            for axis, labels in axes.items():
                group.dimensions[axis] = len(labels)
                group.create_variable(axis, (axis,), labels.dtype, data=labels)
            for name, field in variables.items():
                if getattr(kept[0], field) is not None:
                    values = np.stack([getattr(chain, field)[chain.burnin :][:n] for chain in kept])
                    _add(group, name, tuple(axes), values)
    return content.getvalue()


def _add(group: Any, name: str, axes: tuple[str, ...], values: NDArray[Any]) -> None:
    if values.dtype == np.bool_:
        # netCDF has no booleans. This is how xarray marks them.
        group.create_variable(name, axes, data=values.astype(np.int8)).attrs["dtype"] = "bool"
    else:
        group.create_variable(name, axes, data=values)


def _with_draws(job: Job, files: Files) -> list[Chain]:
    begun = chains(job, files)
    if not any(chain.n > chain.burnin for chain in begun):
        raise KeyError("no chain has finished its burn-in")
    return begun
