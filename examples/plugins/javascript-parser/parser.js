// Build it with:
//
//   jco componentize parser.js --wit ../../../wit --world-name parser-plugin --disable all --out lintbot.wasm
//   prmend plugin test

/** @typedef {{ kind: string, body: string, commit?: string }} Comment */

/** @param {Comment} comment */
function findings(comment) {
  const header = /^\[(\w+)\] (.*)\n?/.exec(comment.body);
  if (!header) return [];
  const [line, severityLabel, title] = header;
  const text = comment.body.slice(line.length);
  return [{ title, text, severityLabel, alsoAt: [], labels: [], suggestions: [], diffs: [], addressed: false }];
}

export const parser = {
  /** @param {Comment[]} comments */
  parse(comments) {
    return comments.map((comment) => ({ findings: findings(comment), known: [] }));
  },

  /** @param {{ comments: Comment[] }} activity */
  state(activity) {
    const review = activity.comments.findLast(({ kind, body }) => kind === "review" && body === "Lint finished");
    return { progress: review?.commit ? { tag: "done", val: review.commit } : { tag: "absent" } };
  },
};
