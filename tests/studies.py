"""Small simulated experiments, for the tests of predictions and comparisons."""

from core import analysis
from core.analysis.documents import from_json
from core.analysis.steps import RESULT, START, Job, Stage
from core.channel.formats import write_recording
from core.channel.mechanism import Mechanism
from core.channel.simulate import simulate
from core.spec import parse_spec


def mechanism(open_states, *steps, **more):
    """A [mechanism] section from steps (from, to, rate) or (from, to, rate, ligand). Rates are named `from>to`."""
    transitions = [dict(zip(("from", "to", "rate", "ligand"), step, strict=False)) for step in steps]
    named = [each | {"name": f"{each['from']}>{each['to']}"} for each in transitions]
    return {"open": list(open_states), "transitions": named, **more}


CO = mechanism("O", ("C", "O", 1500.0), ("O", "C", 800.0))
CCO = mechanism("O", ("C", "O", 4000.0), ("O", "C", 800.0), ("C", "D", 1500.0), ("D", "C", 150.0))
BINDING = mechanism("O", ("R", "A", 1e8, "ACh"), ("A", "R", 2000.0), ("A", "O", 6000.0), ("O", "A", 1500.0))


def experiment(section, *data, n=4000, seed=0, **top):
    """The specification and reader of records simulated from `section`, one under each of the conditions `data`."""
    model, files, entries = Mechanism(section), {}, []
    for i, conditions in enumerate(data or [{}]):
        entries.append({"record": f"r{i}.scn", "conc": 0.0, "tres": 5e-5} | conditions)
        q = model.q(model.rates(model.guess), entries[-1]["conc"])
        files[f"r{i}.scn"] = write_recording(simulate(q, model.n_open, n, (seed, i)), "scn")
    return parse_spec({"data": entries, "mechanism": section, "search": {"starts": 2}} | top), files.__getitem__


class _Control:
    def __init__(self, stop):
        self.stop = stop

    def should_stop(self):
        return self.stop

    def report(self, progress):
        assert progress.done <= (progress.total or progress.done)


def finish(job, interrupted=False):
    """Run a job and return it with its files. If `interrupted`, each slice is the shortest, on a job built afresh."""
    analysis.check(job)
    files, stage = {}, Stage((START,))
    while stage:
        for task in reversed(stage.tasks) if interrupted else stage.tasks:
            piece = None
            while piece is None or piece.state is not None:
                fresh = Job(job.kind, job.spec, job.read, job.options, job.inputs) if interrupted else job
                piece = analysis.run(fresh, task, piece and piece.state, files, _Control(interrupted))
                files |= piece.files
        stage = Stage((stage.then,)) if stage.then else piece.next
    return job, files


def result_of(job, interrupted=False):
    """A job's result, without the time at which it was made."""
    result = from_json(finish(job, interrupted)[1][RESULT])
    del result["provenance"]["when"]
    return result
