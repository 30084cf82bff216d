"""Renovate's configuration: where a project has versions of charts and images, and which files are not to be edited."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from gen.kube.objects import dig
from gen.model import layout
from gen.repo.disk import is_present
from gen.repo.scaffold.starting import MARK, Wanted, is_ours, text_or_nothing

_CONFIGURATION = "renovate.json"
_PRESET = "renovate-gitops-gen.json"
PATHS = (_CONFIGURATION, _PRESET)

# Renovate reads only the first of these that it finds, so a new renovate.json would hide the user's.
_STEMS = ("renovate", ".github/renovate", ".gitlab/renovate", ".gitea/renovate", ".forgejo/renovate", ".renovaterc")
_PLACES = (*(f"{stem}.{suffix}" for stem in _STEMS for suffix in ("json", "jsonc", "json5")), ".renovaterc")
_IGNORED_BY_DEFAULT = ("**/node_modules/**", "**/bower_components/**")

_ANY = layout.Layout("*")
_GENERATED = (layout.MANIFESTS, layout.CHARTS, _ANY.state)

# Regular expressions for paths from the project's root.
_EACH = layout.Layout("[^/]+")
_YAML = r"\.ya?ml"
_SETTINGS = f"{_EACH.directory}/[^/]+{_YAML}"  # an overlay, or a file beside it that it extends or takes values from
_VALUES = f"{_EACH.directory}/values/.+{_YAML}"
_PATCHES = f"{_EACH.patches}/.+{_YAML}"
_ADOPTED = f"{_EACH.adopted}/.+{_YAML}"
_TEMPLATES = rf"{layout.template_directory('[^/]+')}/.+{_YAML}(\.j2)?"

# Queries in JSONata. Renovate runs them on the parsed YAML, so its style and the order of its keys do not matter.
# A chart with a path of its own is left out, since a new version would need a new path.
_CHARTS = "apps.*.helm[repo and name and version and $not($exists(chart))]"
_CHARTS_BY_HTTP = (
    f"{_CHARTS}[$substringBefore(repo, ':') != 'oci']"
    ".{'datasource': 'helm', 'depName': name, 'currentValue': version, 'registryUrl': repo}"
)
_CHARTS_BY_OCI = (
    f"{_CHARTS}[$substringBefore(repo, ':') = 'oci']"
    ".{'datasource': 'docker', 'versioning': 'helm', 'depName': name, 'currentValue': version,"
    " 'packageName': $replace($substringAfter(repo, '://'), /\\/+$/, '') & '/' & name}"
)
# An image with a digest and no tag is left out, since Renovate would move it to `latest`.
_IMAGES = (
    "$append(images, apps.*.images)[newTag]"
    ".{'datasource': 'docker', 'depName': newName ? newName : name, 'currentValue': $split(newTag, '@')[0],"
    " 'currentDigest': digest ? digest : $split(newTag, '@')[1]}"
)

_TAG_AND_DIGEST = r"(?<currentValue>\w[\w.-]*)(@(?<currentDigest>sha256:[a-f0-9]{64}))?"
# Renovate's manager for Kubernetes would take `web:1.{{ minor }}` for the version `1.`.
_IMAGE_WITHOUT_JINJA = rf"""image: +["']?(?<depName>\w[\w./:-]*):{_TAG_AND_DIGEST}["']?( +#.*)?\r?\n"""
_VALUE_BELOW_A_COMMENT = rf"""# renovate: image=(?<depName>\S+)\s+[\w.-]+: +["']?{_TAG_AND_DIGEST}"""


def for_project(top: Path, directory: str) -> Wanted:
    """Return a configuration or, where the user has one, a preset for it to extend."""
    prefix = "" if directory == "." else f"{directory}/"
    settings = _settings(prefix)
    theirs = _their_configuration(top)
    if theirs is None:
        # A preset cannot have this key, since it would replace the user's own list.
        settings["ignorePaths"] = [*_IGNORED_BY_DEFAULT, *_generated_files(prefix)]
        return Wanted({_CONFIGURATION: _as_json(settings)})
    name = _PRESET.removesuffix(".json")
    advice = f'{theirs} is yours already. Add to its `extends`: "local>OWNER/REPOSITORY:{name}"'
    return Wanted({_PRESET: _as_json(settings)}, () if name in text_or_nothing(top / theirs) else (advice,))


def _their_configuration(top: Path) -> str | None:
    """Return the file in which the user configures Renovate, or None."""
    for path in _PLACES:
        if is_present(top, path):
            return None if path == _CONFIGURATION and is_ours(top / path) else path
    with suppress(ValueError):
        if dig(json.loads(text_or_nothing(top / "package.json")), "renovate") is not None:
            return "package.json"
    return None


def _settings(prefix: str) -> dict[str, Any]:
    def matching(*patterns: str) -> list[str]:
        escaped = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", prefix)
        return [f"/^{escaped}{pattern}$/" for pattern in patterns]

    return {
        "$schema": "https://docs.renovatebot.com/renovate-schema.json",
        "description": f"{MARK}, and yours to edit. Each branch needs `gitops-gen helm pull` and `gitops-gen render`.",
        "kubernetes": {"managerFilePatterns": matching(_ADOPTED)},
        "helm-values": {"managerFilePatterns": matching(_SETTINGS, _VALUES, _PATCHES)},
        "customManagers": [
            {
                "description": "The charts and the lists of images in the overlays",
                "customType": "jsonata",
                "fileFormat": "yaml",
                "managerFilePatterns": matching(_SETTINGS),
                "matchStrings": [_CHARTS_BY_HTTP, _CHARTS_BY_OCI, _IMAGES],
            },
            {
                "description": "The images that templates write out in full",
                "customType": "regex",
                "managerFilePatterns": matching(_TEMPLATES),
                "matchStrings": [_IMAGE_WITHOUT_JINJA],
                "datasourceTemplate": "docker",
            },
            {
                "description": "A tag that stands alone in the values, below a comment that names its image",
                "customType": "regex",
                "managerFilePatterns": matching(_SETTINGS, _VALUES),
                "matchStrings": [_VALUE_BELOW_A_COMMENT],
                "datasourceTemplate": "docker",
            },
        ],
        "packageRules": [
            {
                "description": "gitops-gen writes these files",
                "matchFileNames": _generated_files(prefix),
                "enabled": False,
            },
            {
                "description": "Another apiVersion may need other fields",
                "matchFileNames": matching(_ADOPTED),
                "matchDatasources": ["kubernetes-api"],
                "enabled": False,
            },
            {
                "description": "These managers can update a digest, but have no place to add one",
                "matchFileNames": matching(_SETTINGS, _VALUES, _TEMPLATES),
                "matchManagers": ["custom.jsonata", "custom.regex"],
                "pinDigests": False,
            },
        ],
    }


def _generated_files(prefix: str) -> list[str]:
    """Return globs for the files that gitops-gen writes."""
    escaped = re.sub(r"[\\*?()\[\]{}!#]", r"\\\g<0>", prefix)
    return [f"{escaped}{directory}/**" for directory in _GENERATED]


def _as_json(settings: dict[str, Any]) -> str:
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
