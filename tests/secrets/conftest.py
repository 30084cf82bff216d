import pytest

from tests.secrets.keys import new_age_key, new_sealing_key
from tests.support import custom_kind


@pytest.fixture(scope="session")
def sealing_key(programs, tmp_path_factory):
    return new_sealing_key(tmp_path_factory.mktemp("sealing"))


@pytest.fixture(scope="session")
def age_key(programs, tmp_path_factory):
    return new_age_key(tmp_path_factory.mktemp("age"))


@pytest.fixture(scope="session")
def secret_crds(public_crd):
    """The CRDs of both controllers, by kind."""
    stand_ins = (
        custom_kind("bitnami.com", "SealedSecret", version="v1alpha1"),
        custom_kind("external-secrets.io", "ExternalSecret"),
        custom_kind("external-secrets.io", "PushSecret", version="v1alpha1"),
    )
    kinds = [crd["spec"]["names"]["kind"] for crd in stand_ins]
    return {kind: public_crd(kind.lower(), crd) for kind, crd in zip(kinds, stand_ins, strict=True)}


@pytest.fixture(scope="session")
def controllers_kinds(cluster, secret_crds):
    """The shared cluster serves those kinds. Neither controller runs."""
    for crd in secret_crds.values():
        cluster.await_established(cluster.apply(crd, "lab"))
