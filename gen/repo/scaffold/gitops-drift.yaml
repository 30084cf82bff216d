# Started by gitops-gen, and yours to edit. Each GitHub environment needs a secret KUBECONFIG with read rights.
name: Check for drift
on:
  schedule:
  - cron: 17 5 * * *
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
    working-directory: @DIRECTORY@
jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      envs: ${{ steps.list.outputs.envs }}
    steps:
    - uses: actions/checkout@v4
    - id: list
      run: echo "envs=$(printf '%s\n' overlays/[!_]*/overlay.yaml | cut -d/ -f2 | jq -cRn '[inputs]')" >> "$GITHUB_OUTPUT"
  drift:
    needs: list
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        env: ${{ fromJSON(needs.list.outputs.envs) }}
    environment: ${{ matrix.env }}
    permissions:
      contents: write
      pull-requests: write
    env:
      ENV: ${{ matrix.env }}
    steps:
    - uses: actions/checkout@v4
    - run: pipx install "$SOURCE"
      env:
        SOURCE: ${{ vars.GITOPS_GEN_SOURCE || 'gitops-gen==@VERSION@' }}
    - name: Put the kubeconfig in place
      run: |
        (umask 077 && printf '%s' "$CONTENT" > "$RUNNER_TEMP/kubeconfig")
        echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      env:
        CONTENT: ${{ secrets.KUBECONFIG }}
    - name: Fail on drift from what is merged
      run: make plan ARGS=--fail-on=difference,lingering
    - if: ${{ !cancelled() }}
      id: observe
      run: make observe
    - name: Open a pull request if the lock has moved
      if: ${{ !cancelled() && steps.observe.outcome == 'success' }}
      run: |
        [ -n "$(git status --porcelain .)" ] || exit 0
        branch="observe/$ENV-$(git hash-object "overlays/$ENV/cluster.lock" | cut -c1-10)"
        [ -z "$(git ls-remote --heads origin "$branch")" ] || exit 0
        git config user.name "github-actions[bot]"
        git config user.email "github-actions[bot]@users.noreply.github.com"
        make --silent diff BASE=HEAD ARGS=--format=markdown > "$RUNNER_TEMP/review.md"
        make commit ARGS="--branch $branch --push"
        gh pr create --head "$branch" --title "Follow the cluster of $ENV" --body-file "$RUNNER_TEMP/review.md"
      env:
        GH_TOKEN: ${{ github.token }}
