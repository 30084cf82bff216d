"""Says who owns each of many fields of one object. `Manager.owns` searches a list anew for each."""

from collections import defaultdict
from typing import Any

from gen.apiserver.managed_fields import FieldTree, element_tree, item_named, managers_of, tree_has
from gen.kube.list_index import ListIndex, key_of
from gen.kube.objects import Obj
from gen.kube.paths import Item, Path

# The trees of a list's elements, by the fields of their keys and then by those keys.
_Elements = dict[tuple[str, ...], dict[Item | None, FieldTree]]


class FieldOwners:
    def __init__(self, live: Obj) -> None:
        self._live = live
        self._managers = managers_of(live)
        self._index = ListIndex()
        self._elements: dict[int, tuple[FieldTree, _Elements]] = {}  # by a tree's id, which stays its own if it is kept

    def of(self, path: Path) -> set[str]:
        """Return the names of the managers that wrote the field at `path`, or something inside it."""
        return {
            manager.name
            for manager in self._managers
            if tree_has(manager.fields, self._live, path, self._index.locate, self._element_tree)
        }

    def _element_tree(self, tree: FieldTree, element: Any) -> FieldTree | None:
        if id(tree) not in self._elements:
            self._elements[id(tree)] = (tree, _elements_of(tree))
        _, elements = self._elements[id(tree)]
        if not elements:  # a set, whose members have no keys
            return element_tree(tree, element)
        for fields, trees in elements.items():
            if (item := key_of(element, fields)) and item in trees:
                return trees[item]
        return None


def _elements_of(tree: FieldTree) -> _Elements:
    elements: _Elements = defaultdict(dict)
    for name, child in tree.items():
        if name.startswith("k:"):
            key = dict(item_named(name).key)
            elements[tuple(key)].setdefault(key_of(key, tuple(key)), child)
    return elements
