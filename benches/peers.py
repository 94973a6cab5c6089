"""Runs a peer against a double. Neither has a setting for its API's address, so neither is ever run bare."""

import sys

TOKEN = "ghp_" + "0" * 36


def apply(api: str) -> None:
    from review_bot_automator.core.resolver import ConflictResolver
    from review_bot_automator.integrations.github import GitHubCommentExtractor

    resolver = ConflictResolver()
    resolver.github_extractor = GitHubCommentExtractor(TOKEN, base_url=api)
    print(resolver.resolve_pr_conflicts("acme", "shop", 7, mode="all").applied_count)


def status(api: str) -> None:
    import os

    from goodtogo.adapters.github import GitHubAdapter
    from goodtogo.cli import main

    GitHubAdapter.BASE_URL = api
    GitHubAdapter.GRAPHQL_URL = f"{api}/graphql"
    os.environ["GITHUB_TOKEN"] = TOKEN
    main(["7", "--repo", "acme/shop", "--cache", "none"])


if __name__ == "__main__":
    {"apply": apply, "status": status}[sys.argv[1]](sys.argv[2])
