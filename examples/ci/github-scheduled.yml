# Every night, one job for each open pull request: wait, fix and repeat until it is ready.
name: prmend nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  list:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: read
    outputs:
      numbers: ${{ steps.list.outputs.numbers }}
    steps:
      - id: list
        env:
          GH_TOKEN: ${{ github.token }}
          # No draft, no fork, none that waits for a person, and none of prmend's own.
          WANTED: >-
            map(select(.isDraft or .isCrossRepository or (.headRefName | startswith("prmend/"))
            or any(.labels[]; .name == "needs-human") | not) | .number)
        # A matrix holds at most 256 jobs.
        run: |
          numbers=$(gh pr list --repo "$GITHUB_REPOSITORY" --limit 256 \
            --json number,isDraft,isCrossRepository,headRefName,labels --jq "$WANTED | tojson")
          echo "numbers=$numbers" >>"$GITHUB_OUTPUT"

  mend:
    needs: list
    if: needs.list.outputs.numbers != '[]'
    runs-on: ubuntu-latest
    timeout-minutes: 130 # just over fix.max_time
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        number: ${{ fromJSON(needs.list.outputs.numbers) }}
    # Not the group of the workflow that runs on a review: that job is a check, which this one waits for.
    concurrency:
      group: prmend-nightly-${{ matrix.number }}
      cancel-in-progress: false
    # With an app, the job's token needs none of these.
    permissions:
      contents: write # to push, resolve threads and merge
      pull-requests: write # to reply, report and label
      issues: read # for reactions
      checks: read
      statuses: read
      actions: read # for the logs of failed jobs
    steps:
      # prmend writes the job summary.
      - uses: OWNER/prmend@v0.1.0
        with:
          command: run
          pull-request: ${{ matrix.number }}
          merge: false # true needs bots.required in prmend.toml
          app-id: ${{ vars.PRMEND_APP_ID }}
          app-key: ${{ secrets.PRMEND_APP_KEY }}
