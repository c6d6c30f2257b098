"""What makes two runs the same job, so that one may go on where the other stopped."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from manyways import __version__
from manyways.core.arrays import digest
from manyways.sampling.sample import DEFAULT_TEMPERATURE
from manyways.scores.tree import as_score
from manyways.studies.job import Job
from manyways.studies.pairs import Pairs


@cache
def release() -> str:
    """The version and a digest of its source, since any change to that may change what a seed draws."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return f"manyways {__version__} ({digest(source.read_text('utf-8') for source in sources)})"


def identity_of(job: Job, pairs: Pairs) -> dict[str, Any]:
    """Plain values for the manifest, each under the name by which a message calls it."""
    ends = np.union1d(pairs.starts, pairs.goals)
    names = [job.space.place_at(end) if end >= 0 else pairs.problems[-end].place for end in ends.tolist()]
    options = dict(job.options)
    if options.get("temperature", 0) is None:
        options["temperature"] = DEFAULT_TEMPERATURE
    return {
        "map": job.space.fingerprint(scored=job.score is not None),
        "pairs": f"{len(pairs)} ({digest([pairs.starts, pairs.goals, pairs.demand, *names])})",
        "method": job.method,
        "n": job.n,
        **{name: None if value is None else np.asarray(value).item() for name, value in options.items()},
        "score": _identity_of_score(job),
        "theta": job.theta,
        "beta": job.beta,
        "flows_only": job.flows_only,
        "seed": job.seed,
    }


def _identity_of_score(job: Job) -> dict[str, Any] | None:
    """A formula is known by its text and arrays. Of the user's functions in it, nothing can be known."""
    if job.score is None:
        return None
    score = as_score(job.score)
    facts = ["function" if callable(fact) else fact for fact in score.facts()]
    return {"text": repr(score), "digest": digest([*facts, digest(job.space.geometry())]), "ready": score.is_ready}
