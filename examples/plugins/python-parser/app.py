"""Build it with:

componentize-py -d ../../../wit -w parser-plugin componentize app -o lintbot.wasm
prmend plugin test
"""

import re

from wit_world import exports
from wit_world.imports.parser_types import Activity, Progress_Absent, Progress_Done, Reading, ReviewState
from wit_world.imports.types import Comment, CommentKind, Finding

HEADER = re.compile(r"\[(\w+)\] (.*)\n?")


def findings(comment: Comment) -> list[Finding]:
    header = HEADER.match(comment.body)
    if header is None:
        return []
    finding = Finding(
        title=header[2],
        text=comment.body[header.end() :],
        location=None,
        also_at=[],
        severity_label=header[1],
        labels=[],
        suggestions=[],
        diffs=[],
        addressed=False,
        commit=None,
        key=None,
    )
    return [finding]


class Parser(exports.Parser):
    def parse(self, comments: list[Comment], config: str) -> list[Reading]:
        return [
            Reading(findings(comment), unread=None, inline_count=None, objection=None, known=[]) for comment in comments
        ]

    def state(self, activity: Activity, config: str) -> ReviewState:
        for comment in reversed(activity.comments):
            if comment.kind == CommentKind.REVIEW and comment.body == "Lint finished" and comment.commit:
                return ReviewState(Progress_Done(comment.commit), request=None)
        return ReviewState(Progress_Absent(), request=None)
