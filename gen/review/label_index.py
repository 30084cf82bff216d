"""Matches many selectors with many pods, without trying each on each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from gen.kube.objects import Ref
from gen.kube.selectors import Selector

Labels = Mapping[str, str]
Label = tuple[str, str]  # a key and its value


class PodIndex:
    """The labels of pods, by the Pod or the workload that has them."""

    def __init__(self, labels: Mapping[Ref, Labels]) -> None:
        self.labels = labels
        self._by_label: dict[Label, list[Ref]] = defaultdict(list)
        for ref, own in labels.items():
            for key, value in own.items():
                self._by_label[key, str(value)].append(ref)

    def with_all(self, wanted: Labels) -> Iterator[Ref]:
        """Yield those that have all these labels."""
        choices = [[(key, str(value))] for key, value in wanted.items() if value is not None]
        for ref in self._candidates(choices):
            if all(self.labels[ref].get(key) == value for key, value in wanted.items()):
                yield ref

    def has_match(self, selector: Selector) -> bool:
        return any(selector.matches(self.labels[ref]) for ref in self._candidates(_choices(selector)))

    def _candidates(self, choices: Collection[list[Label]]) -> Iterable[Ref]:
        """Return those that have a label of the choice that the fewest meet."""
        if not choices:
            return self.labels
        rarest = min(choices, key=lambda choice: sum(len(self._by_label[label]) for label in choice))
        return (ref for label in rarest for ref in self._by_label[label])


class SelectorIndex:
    """Selectors, each filed under the rarest label that it asks for."""

    def __init__(self, selectors: Iterable[Selector]) -> None:
        self.selectors = set(selectors)
        counts = Counter(label for each in self.selectors for choice in _choices(each) for label in choice)
        self._by_label: dict[Label, list[Selector]] = defaultdict(list)
        self._unfiled = []
        for selector in self.selectors:
            rarest = min(_choices(selector), key=lambda choice: sum(map(counts.__getitem__, choice)), default=[])
            for label in rarest:
                self._by_label[label].append(selector)
            if not rarest:
                self._unfiled.append(selector)

    def matches(self, labels: Labels) -> bool:
        """Say whether one of them matches these labels."""
        own = [(key, str(value)) for key, value in labels.items()]
        return any(selector.matches(labels) for selector in self._candidates(own))

    def covers(self, other: Selector) -> bool:
        """Say whether one of them certainly matches all that another selector matches."""
        asked_for = [label for choice in _choices(other) for label in choice]
        return any(selector.covers(other) for selector in self._candidates(asked_for))

    def _candidates(self, labels: Iterable[Label]) -> Iterator[Selector]:
        yield from self._unfiled
        for label in labels:
            yield from self._by_label[label]


def _choices(selector: Selector) -> list[list[Label]]:
    """Return, for each requirement that asks for certain values, the labels of which a pod needs one."""
    return [
        [(each.key, value) for value in each.values]
        for each in selector.requirements
        if each.values and not each.negated
    ]
