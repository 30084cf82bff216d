"""Each command as a function: load, compute, save. These names are the Python API."""

from gen.errors import GenError
from gen.workflows.adopting import adopt
from gen.workflows.committing import commit
from gen.workflows.diffing import diff
from gen.workflows.explaining import explain
from gen.workflows.initialising import init
from gen.workflows.live import Access
from gen.workflows.observing import observe
from gen.workflows.operators import olm_resolve, olm_upgrade
from gen.workflows.planning import plan
from gen.workflows.rendering import render

__all__ = [
    "Access",
    "GenError",
    "adopt",
    "commit",
    "diff",
    "explain",
    "init",
    "observe",
    "olm_resolve",
    "olm_upgrade",
    "plan",
    "render",
]
