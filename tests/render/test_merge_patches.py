"""Strategic merge patches, beside the real kustomize and kubectl."""

from itertools import permutations
from random import Random

import pytest

from gen.errors import InputError
from gen.kube.kinds import DEPLOYMENT
from gen.kube.strategic_merge import apply_patch, patch_between
from tests.render.peers import patched, patched_by_kubectl, patched_by_kustomize
from tests.support import deployment, thing

# The lists that are merged in the generated objects, each with the field that tells its elements apart.
KEYS = {
    "containers": "name",
    "initContainers": "name",
    "env": "name",
    "volumes": "name",
    "imagePullSecrets": "name",
    "volumeMounts": "mountPath",
    "hostAliases": "ip",
    "ports": "containerPort",
}
HEADER_FROM_ADOPT = (
    "# How Deployment shop/web differed from the template when it was adopted.\n"
    "# Delete a line to take the template's value.\n"
)


def some(random, choices):
    return random.sample(list(choices), random.randint(1, len(choices)))


def some_fields(random, **fields):
    return {key: value for key, value in fields.items() if random.random() < 0.6}


def random_container(random, name):
    fields = some_fields(
        random,
        args=some(random, "pqr"),
        env=[{"name": each, "value": random.choice(["one", "two"])} for each in some(random, "ABCD")],
        ports=[
            {"containerPort": port, "protocol": "TCP", "name": f"p{random.randrange(9)}"}
            for port in some(random, [1, 2, 3])
        ],
        volumeMounts=[{"mountPath": f"/{each}", "name": random.choice("uv")} for each in some(random, "abc")],
        resources={"limits": {each: random.randint(1, 2) for each in some(random, ["cpu", "memory"])}},
    )
    return {"name": name, "image": f"app:{random.randrange(3)}", **fields}


def random_deployment(random, name):
    pod = some_fields(
        random,
        initContainers=[random_container(random, each) for each in some(random, "ijk")],
        volumes=[{"name": each, "secret": {"secretName": random.choice("st")}} for each in some(random, "uvw")],
        imagePullSecrets=[{"name": each} for each in some(random, "st")],
        hostAliases=[{"ip": f"10.0.0.{each}", "hostnames": some(random, "gh")} for each in some(random, "12")],
        tolerations=[{"key": each} for each in some(random, "abc")],
        nodeSelector=dict.fromkeys(some(random, "abc"), random.choice("pq")),
    )
    pod["containers"] = [random_container(random, each) for each in some(random, "abc")]
    metadata = some_fields(random, finalizers=[f"example.com/{each}" for each in some(random, "abc")])
    return thing("apps/v1", "Deployment", name, metadata=metadata, spec={"template": {"spec": pod}})


def with_directives(random, old, patch):
    """A mapping of a patch, in which some of what the object has too is deleted or replaced."""
    result = {}
    for key, value in patch.items():
        chance = random.random()
        if key not in old or not (isinstance(value, dict) or key in KEYS):
            result[key] = value
        elif chance < 0.15 and key not in ("metadata", "spec", "template", "containers"):
            result[key] = random.choice(
                [None, {"$patch": "delete"} if isinstance(value, dict) else [{"$patch": "delete"}]]
            )
        elif chance < 0.3 and key not in ("metadata", "spec", "template"):
            result[key] = value | {"$patch": "replace"} if isinstance(value, dict) else [*value, {"$patch": "replace"}]
        elif isinstance(value, dict):
            result[key] = with_directives(random, old[key], value)
        else:
            result[key] = [patch_for_element(random, old[key], element, KEYS[key]) for element in value]
    return result


def patch_for_element(random, old_elements, element, field):
    old = next((each for each in old_elements if each[field] == element[field]), None)
    if old and random.random() < 0.2:
        return {key: element[key] for key in (field, "protocol") if key in element} | {"$patch": "delete"}
    return with_directives(random, old or {}, element)


def sorted_lists(value, name=""):
    """The value with each merged list in alphabetical order."""
    if isinstance(value, dict):
        return {key: sorted_lists(child, key) for key, child in value.items()}
    if name in KEYS:
        return sorted(map(sorted_lists, value), key=lambda element: element[KEYS[name]])
    return sorted(value) if name == "finalizers" else value


def test_generated_patches_give_what_kustomize_gives_but_for_the_order_of_merged_lists(programs, tmp_path):
    random = Random(1)
    objects = [random_deployment(random, f"web-{number}") for number in range(80)]
    cases = [(obj, with_directives(random, obj, random_deployment(random, obj["metadata"]["name"]))) for obj in objects]
    for (obj, patch), expected in zip(cases, patched_by_kustomize(tmp_path, cases), strict=True):
        assert sorted_lists(patched(obj, patch)) == sorted_lists(expected), (obj, patch)


def with_variables(orders):
    """A Deployment with a container for each string, which has a variable for each letter."""
    containers = [
        {"name": f"c{number}", "image": "app", "env": [{"name": letter} for letter in letters]}
        for number, letters in enumerate(orders)
    ]
    return thing("apps/v1", "Deployment", "web", spec={"template": {"spec": {"containers": containers}}})


def variables_of(obj):
    containers = obj["spec"]["template"]["spec"]["containers"]
    return ["".join(variable["name"] for variable in container["env"]) for container in containers]


def only(letters, order):
    return "".join(letter for letter in order if letter in letters)


def test_every_order_of_a_patch_is_kept_by_appending_or_else_as_kubectl_keeps_it(programs, tmp_path):
    orders = ["".join(letters) for length in range(1, 5) for letters in permutations("ABCPQ", length)]
    obj, patch = with_variables(["ABC"] * len(orders)), with_variables(orders)
    ours = variables_of(patched(obj, patch))
    by_kubectl = variables_of(patched_by_kubectl(tmp_path, obj, patch))
    by_kustomize = variables_of(patched_by_kustomize(tmp_path, [(obj, patch)])[0])
    for order, our_order, kubectl_order, kustomize_order in zip(orders, ours, by_kubectl, by_kustomize, strict=True):
        assert only(order, our_order) == only(order, kustomize_order) == order
        appended = "ABC" + only("PQ", order)
        assert our_order == (appended if only(order, appended) == order else kubectl_order), order


def test_unlike_kustomize_a_patch_appends_new_elements_and_moves_no_other_without_need(programs, tmp_path):
    obj, patch = with_variables(["AB"] * 4), with_variables(["P", "B", "AP", "PB"])
    assert variables_of(patched(obj, patch)) == ["ABP", "AB", "ABP", "PAB"]
    assert variables_of(patched_by_kustomize(tmp_path, [(obj, patch)])[0]) == ["PAB", "BA", "APB", "PBA"]


def test_a_new_init_container_that_is_listed_before_an_old_one_runs_first(offline):
    obj = deployment()
    obj["spec"]["template"]["spec"]["initContainers"] = [{"name": "migrate", "image": "migrate"}]
    pod = {"initContainers": [{"name": "wait", "image": "wait"}, {"name": "migrate"}]}
    offline.write("overlays/prod/adopted/shop/web.yaml", obj)
    offline.write("overlays/prod/wait.yaml", thing("apps/v1", "Deployment", "web", spec={"template": {"spec": pod}}))
    offline.configure(apps={"shop": {"patches": ["wait.yaml"]}})
    offline.run("render")
    assert offline.output()["Deployment/web"]["spec"]["template"]["spec"]["initContainers"] == [
        {"name": "wait", "image": "wait"},
        {"name": "migrate", "image": "migrate"},
    ]


@pytest.mark.parametrize(("api_version", "kind"), [("v1", "ConfigMap"), ("example.com/v1", "Widget")])
@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"finalizers": ["c"]}, ["a", "b", "c"]),
        ({"finalizers": ["b", "c", "c"]}, ["a", "b", "c"]),
        ({"finalizers": [{"$patch": "replace"}, "c"]}, ["c"]),
        ({"$deleteFromPrimitiveList/finalizers": ["a"]}, ["b"]),
        ({"$setElementOrder/finalizers": ["b", "a"]}, ["b", "a"]),
        ({"finalizers": []}, []),
        ({"finalizers": None}, None),
    ],
)
def test_finalizers_are_merged_in_every_kind(api_version, kind, metadata, expected):
    obj = thing(api_version, kind, "a", metadata={"finalizers": ["a", "b"]})
    assert patched(obj, {"metadata": metadata})["metadata"].get("finalizers") == expected


def widget(finalizers):
    return thing("example.com/v1", "Widget", "web", metadata={"finalizers": finalizers})


def app(**container):
    return deployment(container=container)


UDP, REPLACE = {"containerPort": 53, "protocol": "UDP"}, {"$patch": "replace"}
# The object, the patch, our result, and kustomize's. The manual's page on the overlay lists each.
DIFFERENCES = {
    "the finalizers of a custom kind are merged": (widget(["a"]), widget(["b"]), widget(["a", "b"]), widget(["b"])),
    "an empty list removes the finalizers": [
        deployment(metadata={"finalizers": each}) for each in (["a"], [], [], ["a"])
    ],
    "one element can be replaced": (
        app(env=[{"name": "A", "value": "old"}]),
        app(env=[{"name": "A"} | REPLACE]),
        app(env=[{"name": "A"}]),
        app(env=[{"name": "A", "value": "old"}]),
    ),
    "the whole object can be replaced": (
        deployment(replicas=2),
        deployment() | REPLACE,
        deployment(),
        deployment(replicas=2),
    ),
    "no directive stays in a list": (
        app(args=["a"]),
        app(args=["b", REPLACE]),
        app(args=["b"]),
        app(args=["b", REPLACE]),
    ),
    "a port without a protocol is TCP": (
        app(ports=[UDP]),
        app(ports=[{"containerPort": 53}]),
        app(ports=[UDP, {"containerPort": 53}]),
        app(ports=[UDP]),
    ),
    "a container's claims are merged": [
        app(resources={"claims": [{"name": name} for name in names]}) for names in ("a", "b", "ab", "b")
    ],
}


@pytest.mark.parametrize("difference", DIFFERENCES)
def test_unlike_kustomize(programs, tmp_path, difference):
    obj, patch, ours, theirs = DIFFERENCES[difference]
    assert patched(obj, patch) == ours
    assert patched_by_kustomize(tmp_path, [(obj, patch)]) == [theirs]


def test_a_patch_that_the_first_release_generated_gives_what_it_gave():
    obj = deployment(metadata={"finalizers": ["a", "b"]}, container={"env": [{"name": name} for name in "ABCD"]})
    variables = [{"name": "D", "$patch": "delete"}, {"name": "B", "value": "live"}, {"name": "P"}]
    patch = deployment(metadata={"finalizers": ["b", "c"]}, container={"env": variables})
    result = patched(obj, patch, HEADER_FROM_ADOPT)
    assert (variables_of(result), result["metadata"]["finalizers"]) == (["ABCP"], ["b", "c"])


def test_the_patch_between_generated_objects_gives_the_new_one_in_its_order():
    random = Random(2)
    for _ in range(300):
        old, new = random_deployment(random, "web"), random_deployment(random, "web")
        assert apply_patch(DEPLOYMENT, old, patch_between(DEPLOYMENT, old, new)) == new


def test_the_patch_between_odd_lists_gives_the_new_one():
    tcp, udp, plain, other = (
        {"containerPort": 53, "protocol": "TCP"},
        {"containerPort": 53, "protocol": "UDP"},
        {"containerPort": 53},
        {"containerPort": 80},
    )
    ports = [[], [tcp], [plain], [plain, plain], *map(list, permutations([plain, udp, other]))]
    objects = [deployment(), *(deployment(container={"ports": each}) for each in ports)]
    objects += [deployment(metadata={"finalizers": list(each)}) for each in ("", "a", "aa", "ab", "ba")]
    for old, new in permutations(objects, 2):
        assert apply_patch(DEPLOYMENT, old, patch_between(DEPLOYMENT, old, new)) == new


@pytest.mark.parametrize(
    ("container", "change", "message"),
    [
        ({}, {"args": [{"$patch": "merge"}, "a"]}, "args has no merge key"),
        ({}, {"$deleteFromPrimitiveList/args": ["a"]}, "is not supported here"),
        ({"env": [{"name": "A"}, {"name": "A"}]}, {"env": [{"name": "B"}]}, "name of its own in the object too"),
    ],
)
def test_a_list_that_cannot_be_merged_is_named(container, change, message):
    with pytest.raises(InputError, match=f"patch.yaml:1: cannot patch Deployment shop/web: .*{message}"):
        patched(deployment(container=container), deployment(container=change))


def test_a_finalizer_that_is_no_string_is_refused():
    with pytest.raises(InputError, match="finalizers should be a list of strings"):
        patched(deployment(), {"metadata": {"finalizers": [{"name": "a"}]}})
