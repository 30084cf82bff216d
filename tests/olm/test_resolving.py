import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from semver import Version

from gen.generators.olm.catalog_blobs import packages_of
from gen.generators.olm.channel_sets import entries_of
from gen.generators.olm.explanation import explain_resolution
from gen.generators.olm.ranges import parse_skip_range, parse_version_range
from gen.generators.olm.resolver import Query, Unresolved, edge_type, resolve, verdicts, version_key
from gen.model.catalog import Bundle, Catalog
from gen.repo.data_trees import read_tree
from tests.olm.conftest import blobs
from tests.support import REPOSITORY

EXAMPLE = REPOSITORY / "overlays/operators/catalog"


def matching(grammar, text, versions):
    try:
        return [each for each in versions if grammar(text)(Version.parse(each))]
    except ValueError:
        return "invalid"


def test_both_grammars_agree_with_their_go_libraries(public_data):
    cases = json.loads((public_data / "olm-cases/range-cases.json").read_text())
    for case in cases["cases"]:
        assert matching(parse_version_range, case["range"], cases["versions"]) == case["masterminds"], case["range"]
        assert matching(parse_skip_range, case["range"], cases["versions"]) == case["blang"], case["range"]


@pytest.mark.parametrize(
    ("text", "wanted", "skipped"),
    [
        (">=4.1.0 <5.0.0", ["4.1.0", "4.2.7"], ["4.1.0", "4.2.7", "5.0.0-rc.1"]),
        ("4.2", ["4.2.7"], "invalid"),
        ("==5.0.0", "invalid", ["5.0.0"]),
        ("4.x.x", ["4.1.0", "4.2.7"], []),
        ("~4.1 || ^5.0.0-0", ["4.1.0", "5.0.0-rc.1", "5.0.0"], "invalid"),
    ],
)
def test_the_two_grammars_differ(text, wanted, skipped):
    versions = ["4.1.0", "4.2.7", "5.0.0-rc.1", "5.0.0"]
    assert (matching(parse_version_range, text, versions), matching(parse_skip_range, text, versions)) == (
        wanted,
        skipped,
    )


@given(st.text("012.x*<>=!~^|, -+v", max_size=16))
def test_any_range_parses_or_is_invalid(text):
    for grammar in (parse_version_range, parse_skip_range):
        assert matching(grammar, text, ["1.2.0"]) in ([], ["1.2.0"], "invalid")


def catalog_of(name, graph, priority):
    content = blobs(
        "pkg", [each["version"] for each in graph["bundles"]], graph["channels"], graph["deprecatedBundles"]
    )
    for blob, bundle in zip(content, graph["bundles"], strict=False):
        blob["name"] = bundle["name"]
        blob["properties"] += [{"type": each} for each in bundle.get("propertyTypes", [])]
    return Catalog(name, packages_of(("", blob) for blob in content), priority)


def test_resolution_agrees_with_olms_own_cases(public_data):
    data = json.loads((public_data / "olm-cases/successor-cases.json").read_text())
    for case in data["cases"]:
        catalogs = [
            catalog_of(each["name"], data["graphs"][each["graph"]], each["priority"]) for each in case["catalogs"]
        ]
        installed = case["installed"] and Bundle("pkg", **case["installed"])
        query = Query("pkg", tuple(case["channels"]), case["version"], installed, case["policy"] == "SelfCertified")
        try:
            if case["kind"] == "successors":
                result = {
                    "candidates": [each.bundle.name for each in verdicts(catalogs[0], query) if not each.objection]
                }
            else:
                result = {"bundle": resolve(catalogs, query).pick.bundle.name}
        except Unresolved as error:
            result = {"error": error.code}
        assert result.items() <= case["expect"].items(), case["id"]


def test_real_catalogs_resolve_from_each_of_their_bundles(public_data):
    directories = sorted(public_data.glob("catalogs/*/catalog"))
    assert len(directories) == 4
    for directory in directories:
        catalog = Catalog("c", packages_of(read_tree(directory, "catalog")))
        [(name, package)] = catalog.packages.items()
        for installed in package.bundles.values():
            query = Query(name, installed=installed)
            best = verdicts(catalog, query)[0].bundle
            if best.needs:
                with pytest.raises(Unresolved, match="has a dependency"):
                    resolve([catalog], query)
                continue
            result = explain_resolution([catalog], query)
            assert version_key(result.bundle) >= version_key(installed)
            for here, there in zip((installed, *result.path), result.path, strict=False):
                assert any(entry.name == there.name and edge_type(entry, here) for entry in entries_of(package, ()))


def ask(project, *args, catalog=EXAMPLE, status=0):
    return project.run("olm", "resolve", "--catalog", catalog, "--package", "cache", *args, status=status)


def test_resolve_gives_the_pick_the_losers_and_the_whole_path(offline):
    answer = json.loads(ask(offline, "--installed", "cache.v1.0.0", "--format=json").stdout)
    assert (answer["bundle"], answer["path"]) == ("cache.v1.2.0", ["cache.v1.2.0", "cache.v2.0.0", "cache.v2.1.0"])
    reasons = {each["bundle"]: each["reason"] for each in answer["rejected"]}
    assert reasons["cache.v2.0.0"] == "no edge leads to it from cache.v1.0.0"
    assert (reasons["cache.v1.1.0"], reasons["cache.v1.0.0"]) == ("deprecated", "lower than cache.v1.2.0")
    graph = ask(offline, "--installed", "1.0.0", "--format=mermaid").stdout
    assert '["cache.v1.0.0"]:::installed' in graph
    assert graph.count("==>") == 3


def test_a_channel_can_be_entered_wherever_it_has_an_edge(offline):
    assert ask(offline, "--installed", "cache.v1.2.0", "--channel", "fast").stdout.startswith("cache.v2.0.0")
    error = ask(offline, "--installed", "cache.v1.0.0", "--channel", "fast", status=2).stderr
    assert "Channels that have a candidate: stable" in error
    assert ask(offline, "--installed", "cache.v1.0.0", "--channel", "fast", "--self-certified").stdout.startswith(
        "cache.v2.1.0"
    )
    assert "--installed-version" in ask(offline, "--installed", "cache.v0.9.0", status=2).stderr


def test_priority_decides_between_catalogs_and_a_tie_is_an_error(offline):
    offline.write("other/all", "\n".join(json.dumps(each, indent=1) for each in blobs("cache", ["0.1.0"], {})))
    both = ("--catalog", offline.root / "other")
    assert "same priority" in ask(offline, *both, status=2).stderr
    assert ask(offline, *both, "--priority=0", "--priority=1").stdout.startswith("cache.v0.1.0")


def test_a_catalog_is_every_file_that_is_not_ignored(offline):
    offline.write("c/deep/.hidden", "".join(map(json.dumps, blobs("cache", ["0.1.0"], {}))) + '{"schema": "mine"}')
    offline.write("c/deep/README.md", "Words.")
    assert "c/deep/README.md:1: not a catalog blob" in ask(offline, catalog=offline.root / "c", status=2).stderr
    offline.write("c/.indexignore", "*.md\n.hidden\n")
    offline.write("c/deep/.indexignore", "!.hidden\n")
    assert ask(offline, catalog=offline.root / "c").stdout.startswith("cache.v0.1.0")
    offline.write("c/bad.yaml", blobs("cache", ["one"], {})[0])
    assert (
        "bad.yaml:1: olm.bundle cache.vone: one is not valid SemVer"
        in ask(offline, catalog=offline.root / "c", status=2).stderr
    )
