"""Sets of channels and the two proposed schemas, and the pins that OLM's own resolver must take from them."""

import json
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gen import yaml
from gen.errors import InputError
from gen.generators.olm.catalog_blobs import packages_of
from gen.generators.olm.pin_check import check_pin
from gen.generators.olm.resolver import Query, Unresolved, resolve
from gen.model.catalog import Catalog
from gen.repo.data_trees import read_tree
from tests.olm.conftest import blobs
from tests.olm.test_extensions import SUBSCRIBED, by_image, extension, observe, wanting
from tests.olm.test_resolving import ask


def entry(version, replaces=None, **more):
    return {"name": f"cache.v{version}", **({"replaces": f"cache.v{replaces}"} if replaces else {}), **more}


def members(name, *versions):
    return {"schema": "olm.channel.v2", "package": "cache", "name": name, "entries": [f"cache.v{v}" for v in versions]}


def edges(*pairs):
    listed = [{"from": f"cache.v{start}", "to": f"cache.v{end}"} for start, end in pairs]
    return {"schema": "olm.upgradeEdges", "package": "cache", "edges": listed}


def with_catalog(project, content, **operator):
    project.write("overlays/prod/own/all.json", "\n".join(map(json.dumps, content)))
    project.configure(olm={"catalogs": {"own": "own"}, "operators": {"cache": operator}})
    return project


def asked_of_olm(project):
    [obj] = (obj for obj in project.output().values() if obj["kind"] == "ClusterExtension")
    return {key: value for key, value in obj["spec"]["source"]["catalog"].items() if key != "packageName"}


def answer(project, *args):
    return json.loads(ask(project, *args, "--format=json", catalog=project.root / "overlays/prod/own").stdout)


VERSIONS = ["1.0.0", "1.1.0", "1.2.0", "1.3.0"]
OVERLAPPING = blobs(
    "cache",
    VERSIONS,
    {
        "stable": [entry("1.0.0"), entry("1.1.0", "1.0.0"), entry("1.2.0", "1.1.0")],
        "lts": [entry("1.0.0"), entry("1.1.0")],
        "fast": [entry("1.2.0", "1.0.0"), entry("1.3.0", "1.2.0")],
    },
)


@pytest.mark.parametrize(
    ("channels", "pin"),
    [
        (["lts", "fast"], {"version": "1.3.0", "channels": ["lts", "fast"]}),
        ({"anyOf": ["lts", "fast"]}, {"version": "1.3.0", "channels": ["lts", "fast"]}),
        ({"allOf": ["stable", "fast"]}, {"version": "1.2.0", "channels": ["stable", "fast"]}),
        ({"allOf": "stable", "noneOf": "fast"}, {"version": "1.1.0", "channels": ["stable"]}),
        ({"noneOf": ["fast"]}, {"version": "1.1.0"}),
    ],
)
def test_a_new_install_is_the_highest_bundle_of_the_selected_set(offline, channels, pin):
    warnings = observe(with_catalog(offline, OVERLAPPING, channels=channels)).stderr
    assert asked_of_olm(offline) == pin
    assert ("OLM itself does not know sets of channels" in warnings) == ("allOf" in channels or "noneOf" in channels)


def test_a_list_limits_the_edges_and_a_set_states_only_membership(offline):
    with_catalog(offline, OVERLAPPING, channels={"allOf": ["stable"]})
    assert answer(offline, "--installed=1.0.0", "--channel=stable")["bundle"] == "cache.v1.1.0"
    observe(offline, extension("1.0.0"))
    offline.run("olm", "upgrade", "prod")
    assert asked_of_olm(offline) == {"version": "1.2.0"}  # OLM would not find the edge in `stable`
    for _ in range(2):
        observe(offline, extension("1.2.0"))
        assert asked_of_olm(offline) == {"version": "1.2.0", "channels": ["stable"]}
    assert "stays at cache.v1.2.0" in offline.run("olm", "upgrade", "prod").stdout

    warnings = with_catalog(offline, OVERLAPPING, channels={"noneOf": "fast"}).run("render").stderr
    assert "no catalog has the pinned cache.v1.2.0 in none of channels [fast]" in warnings
    assert asked_of_olm(offline) == {"version": "1.2.0"}


def test_resolve_says_why_a_set_leaves_a_bundle_out_and_what_olm_is_given(offline):
    with_catalog(offline, OVERLAPPING)
    sets = ("--in-channel=stable", "--not-in-channel=fast")
    found = answer(offline, *sets)
    assert (found["pin"], found["refusal"]) == ({"version": "1.1.0", "channels": ["stable"]}, None)
    assert [each["reason"] for each in found["rejected"][:2]] == [
        "not in channel stable",
        "in the excluded channel fast",
    ]
    text = ask(offline, *sets, catalog=offline.root / "overlays/prod/own").stdout
    assert "OLM itself does not know sets of channels\nNote: OLM accepts a pin with version 1.1.0 and channels" in text
    assert answer(offline, "--channel=stable")["unknownToOlm"] == []


@pytest.mark.parametrize(
    ("channels", "message"),
    [
        ({"noneOf": ["fsat"]}, "no catalog has the channel fsat"),
        ({"allOf": ["lts", "fast"]}, 'no bundles found for package "cache" in all of channels [lts fast]'),
        ({"allOf": ["lts"], "noneOf": ["lts"]}, "olm.operators.cache.channels: the channel lts is both"),
        ({"all": ["lts"]}, "Did you mean allOf?"),
        ([3.11], "put it in quotes"),
    ],
)
def test_a_wrong_selection_is_refused(offline, channels, message):
    assert message in observe(with_catalog(offline, OVERLAPPING, channels=channels), status=2).stderr


def test_a_v2_channel_selects_bundles_but_is_never_named_to_olm(offline):
    with_catalog(offline, [*OVERLAPPING, members("audited", "1.0.0", "1.2.0")], channels=["audited"])
    observe(offline, extension("1.0.0"))
    assert asked_of_olm(offline) == {"version": "1.0.0"}
    assert "OLM itself does not know olm.channel.v2" in offline.run("olm", "upgrade", "prod").stderr
    assert asked_of_olm(offline) == {"version": "1.2.0"}
    assert "stays at cache.v1.2.0" in offline.run("olm", "upgrade", "prod").stdout


APART = [
    *blobs("cache", VERSIONS, {}),
    members("stable", *VERSIONS),
    edges(("1.0.0", "1.2.0"), ("1.2.0", "1.3.0")),
]


def test_resolve_follows_upgrade_edges_and_says_that_olm_will_not(offline):
    found = answer(with_catalog(offline, APART), "--installed=1.0.0", "--channel=stable")
    assert (found["bundle"], found["path"], found["pin"]) == ("cache.v1.2.0", ["cache.v1.2.0", "cache.v1.3.0"], None)
    assert found["unknownToOlm"] == ["olm.channel.v2", "olm.upgradeEdges"]
    assert "only olm.upgradeEdges has an edge from cache.v1.0.0 to cache.v1.2.0" in found["refusal"]
    assert [hop["bundle"] for hop in found["refusedHops"]] == found["path"]
    graph = ask(offline, "--installed=1.0.0", "--format=mermaid", catalog=offline.root / "overlays/prod/own")
    assert graph.stdout.count("==>|olm.upgradeEdges|") == 2
    assert "OLM would not accept the hop to cache.v1.3.0" in graph.stderr


def test_a_hop_that_olm_does_not_know_is_refused_until_the_user_vouches_for_it(offline):
    observe(with_catalog(offline, APART, channels="stable"), extension("1.0.0"))
    error = offline.refuses("olm", "upgrade", "prod")
    assert "OLM would not upgrade cache.v1.0.0 to cache.v1.2.0: only olm.upgradeEdges has an edge" in error
    assert "set `selfCertified: true` and `version: 1.2.0`" in error
    with_catalog(offline, APART, channels="stable", selfCertified=True, version="1.2.0").run("olm", "upgrade", "prod")
    assert asked_of_olm(offline) == {"version": "1.2.0", "upgradeConstraintPolicy": "SelfCertified"}

    error = with_catalog(offline, APART, channels="stable").refuses("render")
    assert "OLM would not accept a pin of cache.v1.2.0" in error
    assert "remove pins.cache from overlays/prod/state/decisions.yaml" in error


def test_a_refusal_names_the_hop_that_olm_would_take(offline):
    content = [*OVERLAPPING, edges(("1.0.0", "1.3.0"), ("1.0.0", "1.2.0"))]
    observe(with_catalog(offline, content), extension("1.0.0"))
    assert "OLM would accept cache.v1.2.0" in offline.refuses("olm", "upgrade", "prod")
    with_catalog(offline, content, channels="stable").run("olm", "upgrade", "prod")
    assert asked_of_olm(offline) == {"version": "1.2.0"}  # since `fast` has the edge too


def test_a_second_hop_says_that_olm_must_have_installed_the_first(offline):
    observe(wanting(offline), extension("1.0.0"))
    assert "only once" not in offline.run("olm", "upgrade", "prod").stderr
    assert "only once cache.v1.2.0 is installed" in offline.run("olm", "upgrade", "prod").stderr
    assert "only once" not in observe(offline, extension("1.2.0")).stderr


def test_a_rebuild_that_is_excluded_is_kept_out_by_a_channel_or_the_pin_is_refused(offline):
    plain, rebuild = entry("1.0.0"), entry("1.0.0+1", "1.0.0")
    channels = {"stable": [plain, rebuild], "fast": [rebuild]}
    selection = {"allOf": "stable", "noneOf": "fast"}
    with_catalog(offline, blobs("cache", ["1.0.0", "1.0.0+1"], channels), channels=selection)
    for live in ([], [extension("1.0.0")]):
        error = observe(offline, *live, status=2).stderr
        assert "OLM would take cache.v1.0.0+1, which is in the excluded channel fast" in error
    content = blobs("cache", ["1.0.0", "1.0.0+1"], channels | {"lts": [plain]})
    observe(with_catalog(offline, content, channels=selection))
    assert asked_of_olm(offline) == {"version": "1.0.0", "channels": ["lts"]}

    warnings = observe(with_catalog(offline, content, channels="stable"), extension("1.0.0")).stderr
    assert "OLM will take cache.v1.0.0+1 for the pin of cache.v1.0.0" in warnings
    assert asked_of_olm(offline) == {"version": "1.0.0", "channels": ["stable"]}


def test_a_channel_whose_name_the_crd_refuses_is_not_named(offline):
    content = blobs("cache", ["1.0.0"], {"Stable_1": [entry("1.0.0")]})
    assert "names no channel" in observe(with_catalog(offline, content, channels="Stable_1")).stderr
    assert asked_of_olm(offline) == {"version": "1.0.0"}


def test_a_subscriptions_bundle_is_refused_if_olm_v1_could_not_install_it(offline):
    content = blobs("cache", ["1.0.0"], {})
    content[0]["properties"].append({"type": "olm.gvk.required"})
    assert "has a dependency" in observe(with_catalog(offline, content), *SUBSCRIBED, status=2).stderr


def test_a_catalog_that_the_selector_cannot_leave_out_is_reported(offline):
    observe(wanting(offline), extension("1.0.0"))
    for main, is_reported in (("catalog", True), ({"path": "catalog", "clusterCatalog": "main"}, False)):
        catalogs = {"main": main, "mirror": "catalog"}
        offline.configure(olm={"catalogs": catalogs, "operators": {"cache": {"catalogs": "main"}}})
        assert ("give each catalog its clusterCatalog" in offline.run("render").stderr) == is_reported


def test_an_installed_image_that_no_catalog_has_is_called_that(offline):
    with_catalog(offline, OVERLAPPING, version="1.x")
    image = "example.com/cache:0.5.0"
    for catalog in ({"catalog": offline.root / "overlays/prod/own"}, {}):  # without a skipRange, and with one
        error = ask(offline, "--installed", image, "--version=1.x", status=2, **catalog).stderr
        assert f"no catalog has the installed image {image}" in error
        assert "range" not in error
        assert "1.x" not in error

    renamed = by_image(image) | {"metadata": {"name": "memory"}}
    assert f"no catalog has the installed image {image}" in observe(offline, renamed).stderr
    assert offline.output() == {}

    assert "no catalog has cache.v0.5.0" in observe(offline, extension("0.5.0")).stderr
    error = offline.refuses("olm", "upgrade", "prod")
    assert "no catalog has the installed bundle cache.v0.5.0, and no upgrade edge leads from it\n" in error
    assert "range" not in error


@pytest.mark.parametrize(
    ("blob", "message"),
    [
        (members("a") | {"entries": [entry("1.0.0")]}, "olm.channel.v2: entries[0]: Input should be a valid string"),
        (members("a", "9.0.0"), "olm.channel.v2: this catalog has no bundle cache.v9.0.0"),
        (edges() | {"edges": [{"to": "cache.v1.0.0"}]}, "olm.upgradeEdges: edges[0].from: Field required"),
        (edges() | {"edges": ["a"]}, "olm.upgradeEdges: edges[0]: should be a mapping"),
        (edges(("1.0.0", "9.0.0")), "olm.upgradeEdges: this catalog has no bundle cache.v9.0.0"),
    ],
)
def test_a_wrong_blob_is_refused_with_its_place(blob, message):
    with pytest.raises(InputError) as error:
        packages_of([("bad.yaml:7", blob), *(("good.yaml:1", each) for each in OVERLAPPING)])
    assert f"bad.yaml:7: {message}" in str(error.value)


KEYS = st.sampled_from(["package", "name", "entries", "edges", "from", "to"])
SCALARS = st.sampled_from([None, 0, True, "", "cache", "cache.v1.0.0"])
JUNK = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=4)


@settings(max_examples=60)
@given(st.sampled_from([members("a", "1.0.0"), edges(("1.0.0", "1.1.0"))]), st.dictionaries(KEYS, JUNK, max_size=2))
def test_any_proposed_blob_is_read_or_refused_with_its_place(blob, changes):
    try:
        packages = packages_of([("odd.yaml:1", blob | changes), *(("", each) for each in OVERLAPPING)])
    except InputError as error:
        assert str(error).startswith("odd.yaml:1: olm.")
    else:
        assert len(packages["cache"].bundles) == len(VERSIONS)


# The oracle for pins: OLM's rules for one catalog, on the raw blobs of the three schemas that it reads.


def rank(version):
    number, _, release = version.partition("+")
    return [int(part) for part in number.split(".")], release


def version_of(bundle):
    return next(each["value"]["version"] for each in bundle["properties"] if each["type"] == "olm.package")


def olm_installs(content, installed, version, channels):
    """The name of the bundle that OLM takes for a pin, if any. It knows no skipRange."""
    entries = [
        listed
        for blob in content
        if blob["schema"] == "olm.channel" and (not channels or blob["name"] in channels)
        for listed in blob["entries"]
    ]
    found = {blob["name"]: version_of(blob) for blob in content if blob["schema"] == "olm.bundle"}
    names = {name for name in found if rank(found[name])[0] == rank(version)[0]}
    if channels:
        names &= {listed["name"] for listed in entries}
    if installed:
        names &= {installed, *(listed["name"] for listed in entries if listed.get("replaces") == installed)}
    return max(names, key=lambda name: rank(found[name]), default=None)


WITH_REBUILDS = ["1.0.0", "1.0.0+1", "1.1.0", "1.1.0+1", "1.1.0+2"]
VERSION = st.sampled_from(WITH_REBUILDS)
CHANNEL = st.dictionaries(VERSION, VERSION, min_size=1)


@settings(max_examples=150)
@given(
    classic=st.fixed_dictionaries({"a": CHANNEL, "b": CHANNEL}),
    tagged=st.sets(VERSION),
    stated=st.lists(st.tuples(VERSION, VERSION), max_size=4),
    roles=st.fixed_dictionaries(dict.fromkeys("abc", st.sampled_from(["", "any", "all", "none"]))),
    installed=st.none() | VERSION,
)
def test_olm_takes_every_pin_that_is_not_refused_to_a_selected_bundle(classic, tagged, stated, roles, installed):
    channels = {name: [entry(*pair) for pair in listed.items()] for name, listed in classic.items()}
    content = [*blobs("cache", WITH_REBUILDS, channels), members("c", *sorted(tagged)), edges(*stated)]
    catalogs = [Catalog("own", packages_of(("", blob) for blob in content))]
    any_of, all_of, none_of = (tuple(name for name in roles if roles[name] == role) for role in ("any", "all", "none"))
    start = catalogs[0].packages["cache"].bundles.get(f"cache.v{installed}")
    query = Query("cache", any_of, None, start, False, all_of, none_of)
    try:
        bundle = resolve(catalogs, query).pick.bundle
    except Unresolved:
        return
    check = check_pin(catalogs, query, bundle)
    if check.refusal:
        for named in ((), ("a",), ("b",)):
            assert olm_installs(content, start and start.name, bundle.version, named) != bundle.name
        return
    taken = olm_installs(content, start and start.name, bundle.version, check.channels)
    assert taken == check.installs.name
    version = taken.removeprefix("cache.v")
    assert rank(version) >= rank(bundle.version)
    is_in = {name for name, versions in (classic | {"c": tagged}).items() if version in versions}
    assert is_in >= set(all_of)
    assert is_in.isdisjoint(none_of)
    assert not any_of or is_in.intersection(any_of)


def test_sets_of_a_real_catalogs_channels_give_pins_that_olm_takes(public_data):
    directory = public_data / "catalogs/gatekeeper-operator-product/catalog"
    content = [blob for path in directory.rglob("*.yaml") for _, blob in yaml.load_all(path.read_text(), path.name)]
    listed = {blob["name"]: {each["name"] for each in blob["entries"]} for blob in content if "entries" in blob}
    versions = {blob["name"]: version_of(blob) for blob in content if blob["schema"] == "olm.bundle"}
    catalogs = [Catalog("real", packages_of(read_tree(directory, "catalog")))]
    accepted = 0
    for wanted, unwanted in permutations(listed, 2):
        query = Query("gatekeeper-operator-product", all_channels=(wanted,), excluded_channels=(unwanted,))
        selected = listed[wanted] - listed[unwanted]
        if not selected:
            with pytest.raises(Unresolved, match="no bundles found"):
                resolve(catalogs, query)
            continue
        bundle = resolve(catalogs, query).pick.bundle
        assert bundle.name == max(selected, key=lambda name: rank(versions[name]))
        check = check_pin(catalogs, query, bundle)
        taken = olm_installs(content, None, bundle.version, check.channels)
        assert (taken == bundle.name) == (not check.refusal)
        accepted += not check.refusal
    assert accepted > len(listed)
