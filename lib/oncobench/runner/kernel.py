"""The entry point of a notebook's kernel. Its arguments are those of IPython's kernel."""

import atexit
import gc
import pickle
import sys
import threading
from pathlib import Path

from oncobench import speed_up_imports
from oncobench.run_context import use_run_context

# The pickled ``RunContext``, beside the connection file. It is not an argument, because Jupyter
# would substitute a field such as {prefix} in its path.
CONTEXT_FILE = "run_context.pickle"


def main() -> None:
    """Run an IPython kernel under the run context."""
    speed_up_imports()
    atexit.register(gc.freeze)  # Skips the search for reference cycles at exit.
    # Imported after that call, which makes the import faster.
    from ipykernel.kernelapp import launch_new_instance
    from tqdm import tqdm

    # tqdm's default lock is a named semaphore, which a kernel reports as leaked when it exits.
    tqdm.set_lock(threading.RLock())
    connection_path = Path(sys.argv[sys.argv.index("-f") + 1])
    context = pickle.loads(connection_path.with_name(CONTEXT_FILE).read_bytes())
    with use_run_context(context):
        launch_new_instance()
