"""`compare`: what differs between environments."""

from collections.abc import Sequence
from pathlib import Path

from gen.errors import InputError
from gen.fleet.comparison import compare_fleet
from gen.fleet.counterparts import pair_environments
from gen.model import names
from gen.model.fleet_results import Comparison
from gen.repo.fleet_files import render_all
from gen.repo.project import Project


def compare(envs: Sequence[str] = (), *, apps: Sequence[str] = (), directory: Path = Path()) -> Comparison:
    """Compare what these environments render, or all. `apps` narrows that to some apps, by any of their names."""
    environments = Project.find(directory).environments(envs)
    if len(environments) < 2:
        raise InputError(f"there is nothing to compare {environments[0].name} with", "Name two environments or more.")
    fleet = pair_environments(render_all(environments), names.as_list(apps))
    return compare_fleet([environment.name for environment in environments], fleet)
