"""The tutorial's commands work, and print what it shows."""

from lab import shop
from lab.flux import Flux
from tests.support import REPOSITORY
from tests.transcripts import OMISSION, WAIT_FOR_SYNC, install_flux_crds, shell_in_clone, steps_in, sync_from_remote

TUTORIAL = REPOSITORY / "docs/tutorial.md"
NOT_RUN = (
    "pipx install .",  # gitops-gen is on PATH already
    "gh pr create --fill --body-file ../review.md",  # needs GitHub
)


def test_the_tutorial_leads_to_a_reviewed_branch(empty_cluster, tmp_path):
    install_flux_crds(empty_cluster)
    shop.install(empty_cluster)
    flux = Flux(empty_cluster)

    with shell_in_clone(tmp_path, empty_cluster.env) as shell:
        stand_ins = dict.fromkeys(NOT_RUN, lambda: None)
        stand_ins[WAIT_FOR_SYNC] = lambda: sync_from_remote(shell, flux, tmp_path)
        shell.follow(TUTORIAL.read_text(), stand_ins)

        _, pushed = shell.run("git -C ~/remote.git show upgrade-web:manifests/prod/apps/shop/deployment_web.yaml")
    assert "example.com/shop/web:1.5" in pushed
    assert "restart" in (tmp_path / "review.md").read_text()


def test_the_tutorial_shows_all_of_the_output():
    assert OMISSION not in TUTORIAL.read_text()


def test_each_command_that_is_not_run_is_still_in_the_tutorial():
    assert set(NOT_RUN) <= {step.text for step in steps_in(TUTORIAL.read_text())}
