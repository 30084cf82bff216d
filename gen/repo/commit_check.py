"""Refuses a commit that would bring a credential into git."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from gen import progress, secrets
from gen.charts.placeholders import WITHHELD
from gen.credentials import credentials_in_text, describe
from gen.errors import InputError, ProgramError
from gen.kube.kinds import SECRET
from gen.kube.objects import Obj, Ref
from gen.kube.paths import format_path, get, leaves
from gen.model import layout
from gen.model.changes import FileState
from gen.model.documents import digest_of, load_old_objects
from gen.model.layout import Area
from gen.model.manifest import Manifest
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.programs.encryption import decrypt
from gen.repo.history import Base
from gen.repo.project import Project
from gen.review.new_credentials import new_credentials, was_accepted
from gen.secrets.own_values import revealing_marks

_MOST_LINES = 20
_FOR_CHARTS = f"For a chart's Secret, write {WITHHELD}, and give the value to `gitops-gen helm secrets --values`."


def refuse_new_credentials(
    project: Project, sources: Sources, rendering: Rendering, states: Mapping[str, FileState]
) -> None:
    """Raise an error if the files to commit hold a credential that HEAD lacks."""
    check = _Check(project, sources, rendering, states)
    if lines := list(check.in_objects()):
        advice = (
            "Move the value into a Secret. If it is none, or may be in git, give the object's kind, name and field "
            f"under adopt.allowCredentials in {sources.layout.overlay}."
        )
    elif lines := list(check.in_files()):
        advice = "Remove it. If it is no credential, commit that file once with git itself."
        if sources.charts:
            advice += f" {_FOR_CHARTS}"
    else:
        return
    listed = "".join(f"\n  {line}" for line in lines[:_MOST_LINES])
    raise InputError(f"nothing was committed, since this seems to hold a new credential:{listed}", advice)


class _Check:
    def __init__(
        self, project: Project, sources: Sources, rendering: Rendering, states: Mapping[str, FileState]
    ) -> None:
        self._project = project
        self._sources = sources
        self._rendering = rendering
        self._states = states
        self._rules = sources.overlay.adopt
        self._head = Base.head(project.git)

    def in_objects(self) -> Iterator[str]:
        """Yield a line for each manifest with a new credential, whichever source it came from."""
        own_layout = self._sources.layout
        changed = {}
        for ref, obj in self._rendering.sync.items():
            if (path := own_layout.sync_manifest(ref)) in self._states:
                changed[path] = (own_layout.overlay, obj)
        for ref, manifest in self._rendering.manifests.items():
            path = own_layout.manifest(ref, manifest.app)
            if path in self._states and not self._is_as_adopted(manifest.unmarked):
                changed[path] = (_sources_of(manifest), manifest.obj)
        if not changed:
            return
        # An object that moves to another app was in one of the removed files.
        removed = [path for path, state in self._states.items() if state is FileState.REMOVED and self._is_output(path)]
        texts = self._head.read([*changed, *removed])
        before = {Ref.of(obj): obj for path, text in texts.items() for obj in load_old_objects(text, path)}
        for origin, obj in progress.counted("Looking for credentials", changed.values()):
            if fields := self._new_fields(before.get(Ref.of(obj)), obj):
                yield f"{origin}: {Ref.of(obj)}: {fields}"

    def _new_fields(self, old: Obj | None, new: Obj) -> str:
        record = self._sources.records.get(Ref.of(new))
        found = new_credentials(old, new, self._rules)
        if found := [each for each in found if not was_accepted(each, new, record, self._rules)]:
            return describe(found)
        if Ref.of(new).kind != SECRET or not secrets.is_encrypted(new):
            return ""
        try:
            plain = decrypt(new, self._project.root)
        except ProgramError:  # `commit` needs neither the key nor the program
            return ""
        new_paths = [path for path in revealing_marks(plain) if get(old, path) != get(new, path)] if plain else []
        shown = [format_path(path) for path in new_paths if not self._rules.allows(new, path)]
        return "; ".join(f"{path} has one of the Secret's values" for path in shown)

    def in_files(self) -> Iterator[str]:
        """Yield a line for each new credential that no manifest has, such as one in a comment or an unused value."""
        edited = {each.path for each in self._sources.adopted if not self._is_as_adopted(each.obj)}
        # `adopt` has checked all that is in these files, except for comments that people have added.
        untouched = {each.path for each in self._sources.adopted} - edited
        texts = {path: self._read(path) for path in self._written_by_people()}
        texts = {path: text for path, text in texts.items() if path not in untouched or "#" in text}
        old_texts = self._head.read(texts)
        for path, text in progress.counted("Looking for credentials in the sources", texts.items()):
            for credential in credentials_in_text(text, path, old_texts.get(path, "")):
                if credential.value not in self._rendered_text and credential.value not in old_texts.get(path, ""):
                    line = text.count("\n", 0, max(text.find(credential.value), 0)) + 1
                    yield f"{path}:{line}: {credential.what}"

    def _written_by_people(self) -> list[str]:
        """Return the source files to commit. Of a chart, a kustomization or a catalog, only the output is checked."""
        paths = sorted(self._sources.paths() & self._states.keys())
        return [path for path in paths if (self._project.root / path).is_file() and not path.endswith(".tgz")]

    def _read(self, path: str) -> str:
        return (self._project.root / path).read_text(encoding="utf-8-sig", errors="replace")

    def _is_as_adopted(self, obj: Obj) -> bool:
        """Say whether `adopt` has checked this very object."""
        record = self._sources.records.get(Ref.of(obj))
        return record is not None and bool(record.salt) and record.is_as_adopted(digest_of(obj))

    def _is_output(self, path: str) -> bool:
        location = layout.locate(path)
        return location.env == self._sources.env and location.area is Area.APP_MANIFEST

    @cached_property
    def _rendered_text(self) -> str:
        objects = [*(manifest.obj for manifest in self._rendering.manifests.values()), *self._rendering.sync.values()]
        return "\n".join(str(value) for _, value in leaves(objects))


def _sources_of(manifest: Manifest) -> str:
    causes = ", ".join(dict.fromkeys(state.cause for state in manifest.history[: manifest.edits]))
    return f"the values of app {manifest.app}, or {causes}" if manifest.from_chart else causes
