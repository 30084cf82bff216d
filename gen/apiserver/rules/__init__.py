"""The API server's validation of the built-in kinds, as tables. `lab/sweep` tries them on a real server."""

from gen.apiserver.rules import (
    access_rules,
    admission_rules,
    crd_rules,
    device_rules,
    network_rules,
    resource_rules,
    storage_rules,
    workload_rules,
)
from gen.apiserver.rules.language import Fields

# By the name of a built-in kind. Each takes an object as the server would store it.
RULES: dict[str, Fields] = {
    **access_rules.RULES,
    **admission_rules.RULES,
    **crd_rules.RULES,
    **device_rules.RULES,
    **network_rules.RULES,
    **resource_rules.RULES,
    **storage_rules.RULES,
    **workload_rules.RULES,
}
