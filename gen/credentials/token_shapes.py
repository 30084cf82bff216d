"""Finds the tokens of known services, with Kingfisher's offline scan.

Kingfisher can also try a token on its service, or revoke it. Those parts of it must never be used here.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# Loading the rules takes most of a second, so text without anything like a token in it does not cause that.
SHORTEST_TOKEN = 16
_LONG_RUN = re.compile(rf"[A-Za-z0-9_+=-]{{{SHORTEST_TOKEN},}}")
_SIGN_OF_CHANCE = re.compile(r"[0-9][A-Za-z]+[0-9]|[A-Z]{2}[a-z0-9]|[a-z][A-Z][a-z]?[A-Z0-9]|[A-Z]{16}")
_IGNORED_RULES = re.compile(
    r"client-id|user-api-id|access-id|pub-|public-(key|api)|browser-api|project-api-key$"  # these are no secrets
    # Our own rules find these, and tell them from examples and references.
    r"|\.private-key|credential-uri|connection-string|kubernetes-secret|curl-auth|tf-password|nuget-config"
)


def find_tokens(text: str, name: str = "") -> list[tuple[str, str]]:
    """Return each token in a text, after the name of its kind. Some are known only by the `name` of their setting."""
    if not any(_SIGN_OF_CHANCE.search(run) for run in _LONG_RUN.findall(text)):
        return []
    setting = f"{name}={text}\n" if name else f"{text}\n"
    return [
        (_kind_of(finding.rule_id), finding.secret)
        for finding in _scanner().scan(setting.encode(errors="replace"))
        if finding.visible and not _IGNORED_RULES.search(finding.rule_id)
    ]


def _kind_of(rule_id: str) -> str:
    """Return a rule's name without its family and its number: `github-pat` for `betterleaks.github-pat.1`."""
    return re.sub(r"^(veles\.secrets/|\w+\.)|\.\d+$", "", rule_id)


@cache
def _scanner() -> "Scanner":
    """Load the rules. Kingfisher compiles them once for each user, and keeps them in that user's cache directory."""
    from kingfisher_sdk import Scanner

    return Scanner()
