"""Each command as a function: load, compute, save. These names are the Python API.

Each is imported when it is first used, so that one command does not wait for the code of all the others.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gen.cluster.access import Access
    from gen.errors import GenError
    from gen.workflows.adopt import adopt
    from gen.workflows.commit import commit
    from gen.workflows.compare import compare
    from gen.workflows.coverage import coverage
    from gen.workflows.diff import diff
    from gen.workflows.explain import explain
    from gen.workflows.factor import factor
    from gen.workflows.helm_pull import helm_pull
    from gen.workflows.helm_scripts import helm_retire, helm_secrets
    from gen.workflows.helm_upgrade import helm_upgrade
    from gen.workflows.init import init
    from gen.workflows.observe import observe
    from gen.workflows.olm import olm_resolve, olm_upgrade
    from gen.workflows.plan import plan
    from gen.workflows.promote import promote
    from gen.workflows.render import render
    from gen.workflows.seed_store import seed_store

__all__ = [
    "Access",
    "GenError",
    "adopt",
    "commit",
    "compare",
    "coverage",
    "diff",
    "explain",
    "factor",
    "helm_pull",
    "helm_retire",
    "helm_secrets",
    "helm_upgrade",
    "init",
    "observe",
    "olm_resolve",
    "olm_upgrade",
    "plan",
    "promote",
    "render",
    "seed_store",
]

# Any other name is in the file of this package that is called after it.
_HOMES = {
    "Access": "gen.cluster.access",
    "GenError": "gen.errors",
    "helm_retire": "gen.workflows.helm_scripts",
    "helm_secrets": "gen.workflows.helm_scripts",
    "olm_resolve": "gen.workflows.olm",
    "olm_upgrade": "gen.workflows.olm",
}


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, f"{__name__}.{name}")), name)

    def __setattr__(self, name: str, value: Any) -> None:
        """Set an attribute, unless an import is about to put a file in the place of its function."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *__all__})


sys.modules[__name__].__class__ = _Package
