"""The changes that `factor` has decided on so far. An overlay's text is edited only once, at the end."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from gen import yaml
from gen.adopt.overlay_edits import with_overlay_text
from gen.equality import is_same
from gen.fleet.adopted_texts import AdoptedText
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, get, with_value, without
from gen.model.documents import TextFile
from gen.model.sources import Sources


class Draft:
    def __init__(self, environments: Iterable[Sources], present: Mapping[str, str]) -> None:
        """`present` has the text of people's files, by path."""
        self.sources = {sources.env: sources for sources in environments}
        self.present = present
        self.files: dict[str, str | None] = {}
        self.trimmed: list[str] = []  # those of `files` that lose values, and so are saved after the overlays
        self._before = {env: yaml.load(each.overlay_text, each.layout.overlay) for env, each in self.sources.items()}
        self.settings: dict[str, Obj] = dict(self._before)  # of each environment's own file
        self._comments: dict[str, list[yaml.Comment]] = defaultdict(list)
        self._objects_in: dict[str, list[Obj]] = defaultdict(list)
        for sources in self.sources.values():
            for document in sources.adopted:
                self._objects_in[document.path].append(document.obj)
        self._adopted_texts: dict[str, AdoptedText] = {}
        self._removed: dict[str, set[Ref]] = defaultdict(set)
        self._moved_comments: dict[str, list[yaml.Comment]] = defaultdict(list)

    def text_of(self, path: str) -> str | None:
        return self.files.get(path, self.present.get(path))

    def get(self, env: str, *path: str) -> Any:
        value = get(self.settings[env], path)
        return None if value is ABSENT else value

    def put(self, env: str, path: tuple[str, ...], value: Any) -> None:
        self.settings[env] = with_value(self.settings[env], path, value)

    def remove(self, env: str, path: tuple[str, ...]) -> None:
        self.settings[env] = without(self.settings[env], path)

    def add_comment(self, env: str, comment: yaml.Comment) -> None:
        self._comments[env].append(comment)

    def move_out(self, env: str, paths: Iterable[tuple[str, ...]]) -> list[yaml.Comment]:
        """Remove settings that move to another file, and return the comments that go with them."""
        before = self.settings[env]
        for path in paths:
            self.remove(env, path)
        comments = [
            comment
            for comment in yaml.comments_in(self.sources[env].overlay_text)
            if get(before, comment.path) is not ABSENT and get(self.settings[env], comment.path) is ABSENT
        ]
        self._moved_comments[env] += comments
        return comments

    def sources_for(self, env: str, app: str) -> Sources:
        """Return sources from which one app can be rendered with its new settings."""
        settings = self.settings[env] | {"apps": {app: self.get(env, "apps", app) or {}}}
        return with_overlay_text(self.sources[env], yaml.dump(settings))

    def adopted_text(self, path: str) -> AdoptedText:
        if path not in self._adopted_texts:
            self._adopted_texts[path] = AdoptedText(TextFile(path, self.present[path]), self._objects_in[path])
        return self._adopted_texts[path]

    def remove_adopted(self, path: str, ref: Ref) -> None:
        self._removed[path].add(ref)

    def changes(self) -> dict[str, str | None]:
        """Return the new text of each file, in an order that is safe to cut off.

        What an overlay names comes before it, and the files that it replaces go after it.
        """
        overlays: dict[str, str | None] = {}
        for env, sources in self.sources.items():
            if not is_same(self._before[env], self.settings[env]):
                text = yaml.without_comments(sources.overlay_text, self._moved_comments[env])
                text = yaml.edit(text, sources.layout.overlay, self._before[env], self.settings[env])
                overlays[sources.layout.overlay] = yaml.with_comments(text, self._comments[env])
        changed = {path: text for path, text in self.files.items() if text != self.present.get(path)}
        trimmed = {path: changed.pop(path) for path in self.trimmed if path in changed}
        adopted = {path: self.adopted_text(path).without(refs) for path, refs in self._removed.items()}
        return changed | overlays | trimmed | adopted
