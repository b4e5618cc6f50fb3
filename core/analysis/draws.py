"""Where a `sample` job keeps its chains: for each, one file of state, and an archive for every slice of draws."""

from core.analysis.steps import Files, Job
from core.inference.chain import Chain


def state_name(stem: str) -> str:
    return f"{stem}.state.json"


def piece_name(stem: str, first_iteration: int) -> str:
    return f"{stem}.from{first_iteration}.npz"


def stems(job: Job) -> list[str]:
    return [f"chain{index}" for index in range(job.spec.mcmc.n_chains)]


def read_chain(files: Files, stem: str) -> Chain:
    """A chain as far as it has run. `KeyError` if it has no draws."""
    names, pieces, n = set(files), [], 0
    while (name := piece_name(stem, n)) in names:
        pieces.append(Chain.from_bytes(files[name], name))
        n += pieces[-1].n
    if not pieces:
        raise KeyError(f"{stem} has no draws")
    return Chain.join(pieces)


def chains(job: Job, files: Files) -> list[Chain]:
    """The chains that have begun, in order, up to the first that has not. While they run, their lengths differ."""
    begun = []
    for stem in stems(job):
        try:
            begun.append(read_chain(files, stem))
        except KeyError:
            break
    return begun


def chain_archive(job: Job, files: Files, index: int) -> bytes:
    """One chain's `.npz`. `KeyError` if it has no draws."""
    return read_chain(files, f"chain{index}").to_bytes()
