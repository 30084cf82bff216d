"""Gives an environment's records, and parses only the files of the namespaces that are asked about."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, partial

from gen.kube.objects import Ref
from gen.model.memo import Memo, fingerprint
from gen.model.records import Record, parse_records
from gen.repo.disk import text_of
from gen.repo.project import Environment


class LazyRecords(Mapping[Ref, Record]):
    """A file that the memo does not know is parsed at once, so a damaged one is always an error."""

    def __init__(self, environment: Environment, memo: Memo) -> None:
        contents = {path: environment.project.saved_bytes(path) for path in environment.record_paths()}
        digests = {path: fingerprint(path, content=content) for path, content in contents.items()}
        self.digest = fingerprint(*digests.values())
        self._records_in = cache(lambda path: parse_records(text_of(contents[path], path), path))
        self._paths: dict[str, list[str]] = defaultdict(list)  # by namespace, the last first, since that one counts
        for path, digest in digests.items():
            for namespace in memo.result_of(partial(self._namespaces_in, path), digest):
                self._paths[namespace].insert(0, path)

    def _namespaces_in(self, path: str) -> list[str]:
        return list({ref.namespace: None for ref in self._records_in(path)})

    def __getitem__(self, ref: Ref) -> Record:
        for path in self._paths.get(ref.namespace, ()):
            if record := self._records_in(path).get(ref):
                return record
        raise KeyError(ref)

    def __iter__(self) -> Iterator[Ref]:
        paths = sorted({path for of_namespace in self._paths.values() for path in of_namespace})
        return iter({ref: None for path in paths for ref in self._records_in(path)})

    def __len__(self) -> int:
        return sum(1 for _ in self)
