# For each open merge request, this job waits for the bots, fixes and pushes until it is ready.
# It runs on a schedule, or from "New pipeline" on the default branch; there, the input merge-request picks just one.
#
# Put the spec header at the top of .gitlab-ci.yml itself, and the job below it. Before GitLab 17.11, leave out the
# header and the line that sets MERGE_REQUEST, and give MERGE_REQUEST as a pipeline variable.
#
# CI/CD variables:
#   GITLAB_TOKEN   masked and protected: an access token with the api scope and the Developer role.
#                  CI_JOB_TOKEN will not do, as it can neither read threads nor comment.
#   PRMEND_SHA256  the archive's line in the release's SHA256SUMS, without the file name
#
# It is not a job of the merge request's own pipeline: that would show the token to whoever may push a branch.
#
# The runner must be able to confine the gates, or prmend exits 2 and fixes nothing. That takes Linux 6.2 with Landlock,
# or user namespaces, which Docker's default seccomp profile forbids. `prmend doctor` tells whether a runner will do.
spec:
  inputs:
    merge-request:
      description: The number of one merge request. Leave it empty for all that are open.
      default: ""
      regex: ^[0-9]*$
---
prmend:
  # It must have git, curl, and whatever your gates need.
  image: rust:1
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE =~ /^(schedule|web)$/
  needs: []
  resource_group: prmend
  timeout: 2h
  variables:
    MERGE_REQUEST: "$[[ inputs.merge-request ]]"
    # The name under which the bot comments.
    PRMEND_BOTS_ACCOUNTS: '{ coderabbit = ["BOT_USERNAME"] }'
    PRMEND_FIX_MAX_TIME: 100m
  before_script:
    - |
      archive=prmend-0.1.0-x86_64-unknown-linux-gnu.tar.gz
      folder=$(mktemp -d)
      curl --fail --silent --show-error --location --output "$folder/$archive" \
        "https://github.com/OWNER/prmend/releases/download/v0.1.0/$archive"
      echo "$PRMEND_SHA256  $folder/$archive" | sha256sum --check
      tar -xzf "$folder/$archive" -C "$folder"
      install "$(find "$folder" -type f -name prmend)" /usr/local/bin/
  script:
    # --merge also needs bots.required in prmend.toml, and a role that may merge.
    - prmend run "${MERGE_REQUEST:---all}"
