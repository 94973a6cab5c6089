"""Makes each package that was copied from this repository an editable install.

Otherwise the gates would test the copy, which no fix changes. The argument is the repository's root.
"""

import importlib.metadata
import importlib.util
import json
import pathlib
import subprocess
import sys
import urllib.parse

root = pathlib.Path(sys.argv[1]).resolve()
if importlib.util.find_spec("pip"):
    install = [sys.executable, "-I", "-m", "pip", "install"]
else:
    install = ["uv", "pip", "install", f"--python={sys.executable}"]

for package in list(importlib.metadata.distributions()):
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    if "dir_info" not in origin or origin["dir_info"].get("editable"):
        continue
    folder = pathlib.Path(urllib.parse.unquote(urllib.parse.urlparse(origin["url"]).path)).resolve()
    if root not in [folder, *folder.parents]:
        continue
    # By default setuptools uses an import hook, which type checkers cannot follow.
    is_setuptools = "setuptools" in (package.read_text("WHEEL") or "")
    settings = ["--config-settings=editable_mode=compat"] if is_setuptools else []
    subprocess.run([*install, "--no-deps", *settings, f"--editable={folder}"], check=True)
