"""Where pip puts programs, such as `dezero-steps` and `mpiexec`."""

import os
import sys
import sysconfig


def search_path() -> str:
    """PATH, with this environment's folders first. It need not have been activated."""
    folders = [sysconfig.get_path("scripts")]
    if sys.platform == "win32":  # Intel's mpiexec is here, which even activating does not add
        folders.append(os.path.join(sys.prefix, "Library", "bin"))
    return os.pathsep.join([*folders, *os.get_exec_path()])
