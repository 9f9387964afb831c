"""The `trainyard` program."""

import signal
import sys

from ._core import run_program


def main() -> int:
    """Runs the program on this process's arguments, and returns its exit status."""
    # Python's handler only sets a flag, which the program would never look at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_program(["trainyard", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
