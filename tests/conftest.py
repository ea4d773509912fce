"""Fixtures that several test files share."""

from dataclasses import replace

import pytest
from random_tables import paths_for

from fasttree._grow import grow as growing
from fasttree._grow.thread_pool import ThreadPool, Trace


@pytest.fixture(params=[None, "plain", "sorted", "histogram", "bounded"])
def forced_path(request, monkeypatch):
    """Run a test as users do, and with every fit forced to a path that it must then be seen to take."""
    path, trace, start_job, run = request.param, Trace(), growing._start_job, ThreadPool.run

    def start_forced_job(training, sample, policy, *arguments, **options):
        n_rows = len(sample.targets) if sample.weights is None else (sample.weights > 0).sum()
        is_searched = n_rows >= policy.min_rows_split
        is_served = path in paths_for(policy) and not (path == "bounded" and training.n_levels.all())
        if path and not (is_searched and is_served):
            trace.paths.add(path)
            pytest.skip(f"the {path} path does not serve this fit")
        return start_job(
            replace(training, coded=None), sample, replace(policy, path=path), *arguments, **options
        )

    monkeypatch.setattr(growing, "_start_job", start_forced_job)
    monkeypatch.setattr(ThreadPool, "run", lambda pool, work, _: run(pool, work, trace))
    yield
    assert path is None or path in trace.paths
