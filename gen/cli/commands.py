"""The commands. Each imports its workflow when it runs, so that `--help` answers at once.

Options are named like the workflow's parameters, and pass straight through.
"""

import atexit
import gc
import os
import sys
import traceback
from typing import TYPE_CHECKING, Any

import click

from gen import parallel
from gen.cli import terminal
from gen.cli.ci_commands import ci
from gen.cli.coverage_command import coverage
from gen.cli.fleet_commands import compare, factor, promote
from gen.cli.helm_commands import helm
from gen.cli.olm_commands import olm
from gen.cli.options import (
    DIFFERENCE,
    ERROR,
    INTERRUPTED,
    ask_server_option,
    directory_option,
    env_argument,
    envs_argument,
    in_project,
    new_cluster_option,
    prints_review,
    reads_cluster,
)
from gen.cli.setup_commands import completion, init, schema
from gen.errors import ClusterError, GenError

if TYPE_CHECKING:
    from gen.model.changes import Review


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GenError as error:
            if _is_debugging():
                traceback.print_exc()
            terminal.error(str(error))
            ctx.exit(ERROR)
        except KeyboardInterrupt:  # which click would end with 1, the status of a difference
            terminal.error("interrupted")
            ctx.exit(INTERRUPTED)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order in which people meet them


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="gitops-gen", prog_name="gitops-gen")
@directory_option
def cli() -> None:
    """Put a running Kubernetes cluster under GitOps without restarting or losing anything.

    gitops-gen never changes the cluster. Argo CD or Flux does the writing.

    Exit status: 0 done, 1 a difference, 2 an error.
    """


def main() -> None:
    # Objects are trees that live to the end, so looking for cycles among millions of them is wasted.
    gc.disable()
    atexit.register(gc.freeze)  # Python would look once more as it exits
    parallel.allow_forking()
    try:
        cli(prog_name="gitops-gen")
    except Exception as error:  # which Python would end with 1, the status of a difference
        _report_bug(error)
        sys.exit(ERROR)


def _is_debugging() -> bool:
    return os.environ.get("GITOPS_GEN_DEBUG", "") not in ("", "0")


def _report_bug(error: Exception) -> None:
    """Say where we failed. The error's own text may quote a secret, so it is shown only when the user asks."""
    if _is_debugging():
        traceback.print_exception(error)
    places = [f"  {frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)[-4:]]
    advice = "Please report it. GITOPS_GEN_DEBUG=1 shows the whole traceback."
    terminal.error("\n".join([f"a bug in gitops-gen: {type(error).__name__} at", *places, advice]))


cli.add_command(coverage)
cli.add_command(init)


@cli.command()
@env_argument
@click.option("-n", "--namespace", "namespaces", metavar="NS", multiple=True, help="Default: the context's.")
@click.option("-A", "--all-namespaces", is_flag=True, help="Every namespace, and all cluster-scoped objects.")
@click.option("-l", "--selector", default="", metavar="SELECTOR", help="Only objects with these labels.")
@click.option("--restore", metavar="KIND/NAME", multiple=True, help="Adopt it although it was deleted from git.")
@click.option("--managed-by", metavar="KIND/NAME", multiple=True, help="Also take over what this has applied.")
@click.option("--charts", is_flag=True, help="Adopt Helm releases as their charts and values.")
@click.option("--helm-repo", "helm_repos", metavar="URL", multiple=True, help="Search it before `helm repo list`.")
@click.option("--refresh", is_flag=True, help="Also merge live changes into git. Exits 1 on a conflict.")
@new_cluster_option
@ask_server_option
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@click.option("-v", "--verbose", is_flag=True, help="List every object.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@reads_cluster
@in_project
def adopt(form: str, verbose: bool, **arguments: Any) -> None:
    """Write what people made in the cluster to git, and render it."""
    from gen import workflows
    from gen.report import adoption_json, adoption_summary

    result = workflows.adopt(**arguments)
    if form == "json":
        terminal.write(adoption_json.as_json(result, dry_run=arguments["dry_run"]))
    else:
        terminal.say(adoption_summary.of_adopt(result, dry_run=arguments["dry_run"], verbose=verbose))
    terminal.warn(*result.warnings)
    _require_checked(result.verdict)
    if result.conflicts:
        sys.exit(DIFFERENCE)


@cli.command()
@env_argument
@new_cluster_option
@reads_cluster
@in_project
def observe(**arguments: Any) -> None:
    """Bring cluster.lock up to date, and render."""
    from gen import workflows
    from gen.report import summaries

    result = workflows.observe(**arguments)
    terminal.say(summaries.of_observe(result))
    terminal.warn(*result.rendered.warnings)


@cli.command()
@envs_argument
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the output is stale.")
@click.option("--without-owners", is_flag=True, help="Leave owner references out, for a rebuilt cluster.")
@in_project
def render(**arguments: Any) -> None:
    """Write manifests/ from the repository alone."""
    from gen import workflows
    from gen.report.render_summary import of_render

    results = workflows.render(**arguments)
    for result in results:
        terminal.say(of_render(result, check=arguments["check"]))
        terminal.warn(*result.warnings)
    if arguments["check"] and any(result.changed for result in results):
        sys.exit(DIFFERENCE)


@cli.command()
@envs_argument
@click.option("--base", metavar="REF", help="Default: the overlay's repo.branch.")
@click.option("--exit-code", is_flag=True, help="Exit 1 on a difference.")
@prints_review
@in_project
def diff(form: str, fail_on: list[str], exit_code: bool, **arguments: Any) -> None:
    """Compare manifests/ with the merge base, for a reviewer."""
    from gen import workflows

    review = workflows.diff(**arguments)
    terminal.show_review(review, form)
    if review.fails(fail_on) or (exit_code and review.differences):
        sys.exit(DIFFERENCE)


@cli.command()
@env_argument
@ask_server_option
@new_cluster_option
@prints_review
@reads_cluster
@in_project
def plan(form: str, fail_on: list[str], **arguments: Any) -> None:
    """Say what the applier's next sync will do. Exits 1 on a difference."""
    from gen import workflows

    review = workflows.plan(**arguments)
    terminal.show_review(review, form)
    if review.unknown:
        unread = sorted({f"{ref.kind.label} ({cause})" for ref, cause in review.unknown.items()})
        raise ClusterError(
            f"the plan is incomplete, because these kinds could not be read: {', '.join(unread)}",
            "Get the right to list them. If a dump really lacks nothing, pass --complete.",
        )
    _require_checked(review)
    has_failed = review.fails(fail_on) if fail_on else review.differences
    if has_failed:
        sys.exit(DIFFERENCE)


def _require_checked(review: "Review") -> None:
    if review.server_check and review.server_check.failures:
        raise ClusterError(
            f"the server could not check every object: {'; '.join(review.server_check.failures)}",
            "A dry run needs the same rights as the write: create, patch and update. Get them, or try again.",
        )


@cli.command()
@env_argument
@click.argument("name", metavar="KIND[.GROUP]/NAME")
@click.option("-n", "--namespace", metavar="NS", help="Default: whichever has the object.")
@reads_cluster
@in_project
def explain(**arguments: Any) -> None:
    """Say where an object came from, or why it was left out."""
    from gen import workflows
    from gen.report import summaries

    terminal.say(summaries.of_explain(workflows.explain(**arguments), arguments["env"]))


@cli.command()
@envs_argument
@click.option("--branch", metavar="NAME", help="Commit on this branch, made from HEAD if it is new.")
@click.option("--push", is_flag=True, help="Push the branch. Never by force.")
@in_project
def commit(**arguments: Any) -> None:
    """Commit the project's changes."""
    from gen import workflows
    from gen.report import summaries

    result = workflows.commit(**arguments)
    terminal.say(summaries.of_commit(result))
    for path in result.not_ours:
        terminal.warn(f"{path} is not one of the project's files, and was not committed")


@cli.command("seed-store")
@env_argument
@in_project
def seed_store(**arguments: Any) -> None:
    """Print PushSecrets that copy the live Secrets into the store."""
    from gen import workflows
    from gen.model.documents import dump_object

    terminal.write("---\n".join(map(dump_object, workflows.seed_store(**arguments))))


for command in (compare, factor, promote, helm, olm, ci, schema, completion):
    cli.add_command(command)
