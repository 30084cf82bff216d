# Started by gitops-gen, and yours to edit. It needs no credentials for a cluster.
name: Review manifests
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: gitops-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true
defaults:
  run:
    shell: bash
    working-directory: @DIRECTORY@
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with:
        fetch-depth: 0
        persist-credentials: false
    - run: pipx install "$SOURCE"
      env:
        SOURCE: ${{ vars.GITOPS_GEN_SOURCE || 'gitops-gen==@VERSION@' }}
    - run: make check
    - name: Describe the change
      run: make --silent diff BASE="$BASE" ARGS=--format=markdown | tee "$RUNNER_TEMP/review.md" >> "$GITHUB_STEP_SUMMARY"
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
    - name: Post or update the comment
      # A fork's token may not comment. Its review is in the job's summary.
      if: github.event.pull_request.head.repo.full_name == github.repository
      run: |
        mine='.[] | select(.user.type == "Bot" and (.body | startswith("### Manifests against"))) | .id'
        id=$(gh api --paginate "repos/$GH_REPO/issues/$NUMBER/comments" --jq "$mine" | tail -n 1)
        if [ -n "$id" ]; then
          gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/$id" --field "body=@$RUNNER_TEMP/review.md"
        else
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/review.md"
        fi
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.repository }}
        NUMBER: ${{ github.event.pull_request.number }}
