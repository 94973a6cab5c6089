"""Parses each file that is named, and prints a line for each that does not parse."""

import hashlib
import os
import sys

# A new file is absent from some runs.
for path in filter(os.path.exists, sys.argv[1:]):
    with open(path, "rb") as file:
        source = file.read()
    try:
        compile(source, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        # With the digest, an edit to a file that did not parse before is a new complaint, and is not tolerated.
        digest = hashlib.sha256(source).hexdigest()[:7]
        print(f"{path}:{error.lineno or 1}: Python cannot parse it (content {digest}): {error.msg}")
