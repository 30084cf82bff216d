import pytest

from tests.fleet.fleets import Fleet, three_shops


@pytest.fixture
def fleet(tmp_path_factory):
    """A project with no environment yet."""
    return Fleet(tmp_path_factory.mktemp("fleet"))


@pytest.fixture
def shops(fleet):
    """Three adopted copies of one app, under three names."""
    return fleet.start(three_shops())


@pytest.fixture
def factored(shops):
    shops.factor()
    shops.run("commit")
    return shops
