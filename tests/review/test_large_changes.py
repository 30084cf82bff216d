"""The indexes that keep large reviews quick, against trying every pair."""

import json
from fnmatch import fnmatchcase
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from gen.kube.kinds import POD
from gen.kube.objects import Ref
from gen.kube.selectors import Selector
from gen.repo.git import Git
from gen.repo.history import Base
from gen.review.label_index import PodIndex, SelectorIndex
from gen.review.rbac import gained_permissions
from tests.support import thing


def some(*choices, min_size=0):
    return st.lists(st.sampled_from(choices), min_size=min_size, max_size=2, unique=True)


LABELS = st.dictionaries(st.sampled_from("abc"), st.sampled_from("12"))
SELECTOR = some("a=1", "a=2", "b=1", "b in (1,2)", "c!=1", "c", "!a").map(",".join).map(Selector.parse)
VERBS = some("get", "list", "*", min_size=1)
RULE = st.fixed_dictionaries(
    {
        "verbs": VERBS,
        "apiGroups": some("", "*", min_size=1),
        "resources": some("pods", "*", min_size=1),
        "resourceNames": some("web", "*"),
    }
) | st.fixed_dictionaries({"verbs": VERBS, "nonResourceURLs": some("*", "/a", "/a*", "/a/b", min_size=1)})


@given(st.lists(LABELS, max_size=5), LABELS, SELECTOR)
def test_the_index_of_pods_finds_those_that_match(pods, wanted, selector):
    index = PodIndex({Ref(POD, "shop", str(number)): labels for number, labels in enumerate(pods)})
    having = [str(number) for number, labels in enumerate(pods) if wanted.items() <= labels.items()]
    assert [ref.name for ref in index.with_all(wanted)] == having
    assert index.has_match(selector) == any(map(selector.matches, pods))


@given(st.lists(SELECTOR, max_size=4), LABELS, SELECTOR)
def test_the_index_of_selectors_misses_none(selectors, labels, other):
    index = SelectorIndex(selectors)
    assert index.matches(labels) == any(each.matches(labels) for each in selectors)
    assert index.covers(other) == any(each.covers(other) for each in selectors)


def allowed_requests(rules):
    """Tries a request for each word that the rules can have, and for one that they cannot."""

    def has(rule, field, word):
        return any(fnmatchcase(word, pattern) for pattern in rule.get(field, ()))

    allowed = set()
    for rule, verb in product(rules, ("get", "list", "other")):
        if not has(rule, "verbs", verb):
            continue
        allowed |= {(verb, url) for url in ("/a", "/a/b", "/ab", "/other") if has(rule, "nonResourceURLs", url)}
        for group, resource, name in product(("", "other"), ("pods", "other"), ("web", "*", "other")):
            is_named = name in (rule.get("resourceNames") or [name])
            if has(rule, "apiGroups", group) and has(rule, "resources", resource) and is_named:
                allowed.add((verb, group, resource, name))
    return allowed


@given(st.lists(RULE, max_size=5), st.lists(RULE, max_size=2))
def test_a_role_gains_exactly_when_it_allows_a_new_request(old, new):
    before, after = (thing("rbac.authorization.k8s.io/v1", "ClusterRole", "a", None, rules=each) for each in (old, new))
    assert any(gained_permissions(before, after)) == bool(allowed_requests(new) - allowed_requests(old))


def test_many_old_files_are_read_as_they_were(offline):
    texts = {f"d[1]/é {number}.yaml": json.dumps([number] * number) for number in range(120)}
    for path, text in texts.items():
        offline.write(f"below/{path}", text)
    offline.commit_all()
    offline.write("below/d[1]/é 0.yaml", "changed")
    assert Base.head(Git(offline.root / "below")).read([*texts, "d[1]/new.yaml", "other/new.yaml"]) == texts


def test_only_changes_since_the_marker_give_old_versions(offline):
    for number, paths in enumerate(["a b c", "a b", "marker b d", "a", "a"]):
        for path in paths.split():
            offline.write(f"below/files/{path}", f"version {number}")
        offline.commit_all()
    versions = Base.head(Git(offline.root / "below")).versions_since("files/marker", [f"files/{n}" for n in "abcd"])
    assert versions == {"files/a": ["version 3", "version 1"], "files/b": ["version 1"]}
