"""The command."""

import signal
import sys

from . import _native


def main() -> None:
    # The command has its own handling of Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(["denoise-image", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
