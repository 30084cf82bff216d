"""Results that an earlier run worked out, each under a fingerprint of all that it follows from."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def fingerprint(*texts: str, content: bytes = b"") -> str:
    """Return a hash of these texts, none of which may hold a null character, and of some content."""
    return hashlib.sha256("\0".join((*texts, "")).encode(errors="surrogatepass") + content).hexdigest()[:32]


class Memo:
    """Each result is data that JSON gives back unchanged, and holds no Secret's value."""

    def __init__(self, earlier: Mapping[str, Any] | None = None) -> None:
        self.earlier = earlier or {}
        self.kept: dict[str, Any] = {}  # what this run has used, and so what the next one gets

    def result_of(self, work: Callable[[], T], *inputs: Any) -> T:
        """Return the result for these inputs, which must be all that `work` depends on."""
        key = fingerprint(json.dumps(inputs))
        if key not in self.kept:
            self.kept[key] = self.earlier[key] if key in self.earlier else work()
        result: T = self.kept[key]
        return result
