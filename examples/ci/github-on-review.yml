# One round of fixes each time a bot submits a review. Save it as .github/workflows/prmend.yml.
name: prmend

on:
  pull_request_review:
    types: [submitted]

permissions: {}

jobs:
  mend:
    # prmend checks all this and more. Here it saves starting a runner.
    if: >-
      github.event.review.user.type == 'Bot' &&
      github.event.pull_request.head.repo.full_name == github.repository &&
      !github.event.pull_request.draft
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # On the job, so that a review which is filtered out cannot displace one that waits.
    # The replies of prmend's own app can, and their job then does that one's work.
    concurrency:
      group: prmend-${{ github.event.pull_request.number }}
      cancel-in-progress: false
    # With an app, the job's token needs none of these.
    permissions:
      contents: write # to push, and to resolve threads
      pull-requests: write # to reply, report and label
      issues: read # for reactions
      checks: read
      statuses: read
      actions: read
    steps:
      # No checkout is needed. Install here whatever your gates need and the runner lacks.
      # prmend writes the job summary.
      - uses: OWNER/prmend@v0.1.0
        with:
          command: event
          # Optional, but pushes with the job's own token start no CI.
          app-id: ${{ vars.PRMEND_APP_ID }}
          app-key: ${{ secrets.PRMEND_APP_KEY }}
