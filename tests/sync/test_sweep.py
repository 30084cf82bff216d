"""A seeded sample of `make sweep`."""

from random import Random

from lab.sweep import gates, scoring
from lab.sweep.cases import make_cases
from lab.sweep.running import run_cases
from lab.sweep.schema import read_types


def test_plan_is_right_about_a_sample_of_all_edits(empty_cluster, tmp_path):
    cases = make_cases(read_types(empty_cluster), seed=1)
    sample = [case for case in Random(1).sample(cases, 300) if not gates.is_gated(case)]
    for ask_server, part in ((False, sample[:200]), (True, sample[200:])):
        results = list(run_cases(empty_cluster, part, tmp_path, ask_server=ask_server))
        errors = [f"{each.case}: {error}" for each in results for error in scoring.errors_of(each)]
        assert not errors, "\n".join(errors)
        counts = scoring.counts(results)
        assert counts["refusals"] > len(part) / 4
        assert counts["restarts"] > len(part) / 50
