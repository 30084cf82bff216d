"""Whatever goes to git survives the real kustomize, and whatever is held back would not have."""

import random
import subprocess

import pytest

from gen import yaml
from gen.clean.kustomize_faults import kustomize_faults
from gen.model.documents import dump_object
from tests.support import config_map, thing

FLUX_KUSTOMIZATION = thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "a", spec={"path": "./"})
PIECES = [*"\t\n\r \x00\x1b~<>&#:'\"\\aé1\x7f\x80\x85\x92\x9f\xa0\u2028\u2029\ufeff\ufffd\ufffe\uffff😀", "<<", "---"]
MARK_KEYS = ["a", "on", "y", "true", "NULL", "1", "1.5", "1.2.3", "0x1", "1e3", "2001-01-01", "2001-13-01", "1a", "1_0"]
ANNOTATIONS = [
    *(f"config.kubernetes.io/{name}" for name in ("origin", "path", "index", "local-config", "depends-on", "function")),
    *(f"internal.config.kubernetes.io/{name}" for name in ("id", "prefixes", "refBy", "needsHashSuffix", "other")),
    *("alpha.config.kubernetes.io/transformations", "config.k8s.io/id", "config.k8s.io/owning-inventory"),
]


def widget(metadata=None, **fields):
    return thing("example.com/v1", "Widget", "a", metadata=metadata, **fields)


def generated(count):
    chance = random.Random(12)

    def text():
        return "".join(chance.choices(PIECES, k=chance.randint(1, 3)))

    shapes = (
        lambda: widget(spec={"a": [text()]}),
        lambda: widget(spec={text(): "a"}),
        lambda: widget({"annotations": {"a": text()}}),
    )
    return [chance.choice(shapes)() for _ in range(count)]


def survives(objects, directory, program):
    """Say whether a build gives these objects back as they are."""
    objects = [obj | {"metadata": obj["metadata"] | {"name": f"a{number}"}} for number, obj in enumerate(objects)]
    (directory / "a.yaml").write_text("---\n".join(map(dump_object, objects)))
    (directory / "kustomization.yaml").write_text("resources: [a.yaml]")
    (directory / "flux").write_text(yaml.dump(FLUX_KUSTOMIZATION))
    flux = ["flux", "build", "kustomization", "a", "-n=shop", "--path=.", "--kustomization-file=flux", "--dry-run"]
    done = subprocess.run(flux if program == "flux" else ["kustomize", "build"], cwd=directory, capture_output=True)
    if done.returncode:
        return False
    built = {}
    for _, obj in yaml.load_all(done.stdout.decode(), "built"):
        metadata = obj.get("metadata", {})
        labels = {key: value for key, value in metadata.pop("labels", {}).items() if "fluxcd" not in key}
        built[metadata.get("name")] = obj | {"metadata": metadata | ({"labels": labels} if labels else {})}
    return built == {obj["metadata"]["name"]: obj for obj in objects}


def test_we_find_fault_with_just_what_kustomize_refuses_or_alters(programs, tmp_path):
    every_character = [chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000]
    objects = [
        *generated(150),
        widget(spec={"a": "".join(each for each in every_character if not yaml.kustomize_alters(each))}),
        *(widget({field: {key: "a"}}) for key in MARK_KEYS for field in ("labels", "annotations")),
        *(widget({"annotations": {key: "enabled"}}) for key in ANNOTATIONS),
        *(widget(spec={key: "a"}) for key in ("<<", "k" * 1022, "k" * 1023, "<" * 170, "<" * 171)),
        *(widget({"annotations": {"a": value}}) for value in ("\ta\nb", "\ta", "\n\ta")),
        *(widget(items=items) for items in ([{"a": 1}], {"a": 1})),
        *(
            thing(
                "rbac.authorization.k8s.io/v1",
                "RoleBinding",
                "a",
                subjects=[{"kind": kind, "name": "a", "namespace": None}],
            )
            for kind in ("ServiceAccount", "User")
        ),
    ]
    sound = [obj for obj in objects if not any(kustomize_faults(obj))]
    faulty = [obj for obj in objects if any(kustomize_faults(obj))]
    assert len(sound) > 80 and len(faulty) > 60
    for program in ("kustomize", "flux"):
        assert survives(sound, tmp_path, program)
    for obj in faulty:
        assert not (survives([obj], tmp_path, "kustomize") and survives([obj], tmp_path, "flux")), ascii(obj)


@pytest.mark.parametrize(
    ("obj", "stops_build"),
    [
        *((config_map(a=f"b{character}"), True) for character in "\x7f\x92\ufffe"),
        (config_map(a="b\x85c"), False),
        (widget(spec={"<<": "a"}), False),
        (config_map(metadata={"annotations": {"config.kubernetes.io/origin": "path: a.yaml"}}), False),
    ],
)
def test_adoption_holds_it_back_and_render_speaks_up(offline, obj, stops_build):
    assert "Cannot be applied as it is" in offline.adopt_dump(obj).stdout
    assert not offline.adopted()
    offline.write("overlays/prod/adopted/shop/by-hand.yaml", obj)
    message = offline.refuses("render") if stops_build else offline.run("render").stderr
    assert "by-hand.yaml" in message and "kustomize" in message
