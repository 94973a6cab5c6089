"""A build backend that needs no download. It packs the one module `lib/core.py`."""

import os
import zipfile

NAME = "core-1-py3-none-any.whl"


def write(folder, path, content):
    with zipfile.ZipFile(os.path.join(folder, NAME), "w") as wheel:
        wheel.writestr(path, content)
        wheel.writestr("core-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: core\nVersion: 1\n")
        wheel.writestr("core-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("core-1.dist-info/RECORD", f"{path},,\n")
    return NAME


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with open("lib/core.py") as module:
        return write(wheel_directory, "core.py", module.read())
