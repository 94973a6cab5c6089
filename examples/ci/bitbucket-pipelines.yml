# On each push to a pull request: test it, review it, and offer verified fixes as a stacked pull request.
#
# Under Repository settings > Deployments, add the environments prmend-review and prmend. Give each these secured
# variables. As repository or workspace variables they would reach every step, and so the pull request's own tests.
#   BITBUCKET_ACCESS_TOKEN  a repository access token that may write the repository and pull requests, and read pipelines
#   OPENAI_API_KEY          for the model
# Plain repository variables:
#   PRMEND_LLM_MODEL        the model's name
#   PRMEND_SHA256           the archive's line in the release's SHA256SUMS, without the file name
#
# A pull request's pipeline comes from its own branch, so whoever may push a branch can rewrite it to read the variables
# of prmend-review. If you do not trust them all, delete that environment and its step, and limit prmend to the default
# branch. That limit needs the Premium plan; on another plan, run prmend outside Pipelines.
#
# The runner must be able to confine the gates, or prmend exits 2 and fixes nothing. That takes Linux 6.2 with Landlock,
# or user namespaces, which Docker's default seccomp profile forbids. `prmend doctor` tells whether a runner will do.

# It must have git, curl, and whatever your gates need.
image: rust:1

definitions:
  scripts:
    - &install |
      archive=prmend-0.1.0-x86_64-unknown-linux-gnu.tar.gz
      folder=$(mktemp -d)
      curl --fail --silent --show-error --location --output "$folder/$archive" \
        "https://github.com/OWNER/prmend/releases/download/v0.1.0/$archive"
      echo "$PRMEND_SHA256  $folder/$archive" | sha256sum --check
      tar -xzf "$folder/$archive" -C "$folder"
      install "$(find "$folder" -type f -name prmend)" /usr/local/bin/

pipelines:
  pull-requests:
    # prmend's own pull requests are only tested, or each fix would start another review.
    "prmend/**":
      - step: &test
          name: Test
          script:
            - cargo test
    "**":
      - step: *test
      - step:
          name: prmend
          deployment: prmend-review
          # Steps wait their turn. Without a group, Bitbucket pauses a second one until somebody resumes it.
          concurrency-group: prmend-review
          script:
            - *install
            # This checkout has the destination merged in. prmend fetches the real head and works on that.
            # It exits 1 if findings remain, which fails the step.
            - prmend review --post --fix --deliver stacked

  # Schedule this one. For review bots: it waits for them, fixes and pushes until each pull request is ready.
  # Pipelines has no event for a review, and a step in the pull request's own pipeline would start again on each push.
  custom:
    prmend:
      - step:
          name: prmend
          deployment: prmend
          concurrency-group: prmend
          max-time: 120
          script:
            - *install
            - export PRMEND_BOTS_ACCOUNTS='{ coderabbit = ["ACCOUNT_ID"] }'
            - export PRMEND_FIX_MAX_TIME=100m
            - prmend run --all
