import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import manyways as mw


def run(program, *arguments, folder):
    """The time allowed is for a cold cache."""
    command = [sys.executable, Path(__file__).with_name(f"{program}.py"), *arguments]
    options = {"env": os.environ | {"PYTHONPATH": str(Path(mw.__file__).parents[1])}, "start_new_session": True}
    with subprocess.Popen(command, cwd=folder, stdout=PIPE, stderr=PIPE, text=True, **options) as it:
        try:
            output, errors = it.communicate(timeout=1800)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(it.pid, signal.SIGKILL) if hasattr(os, "killpg") else it.kill()
    assert it.returncode == 0, errors
    return subprocess.CompletedProcess(command, 0, output, errors)
