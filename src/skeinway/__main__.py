"""The `skeinway` command, and `python -m skeinway`."""

import io
import os
import sys

from skeinway.cli.sigint import STATUS, Interruption


def run() -> None:
    interruption = Interruption()
    try:
        interruption.listen()
        if isinstance(sys.stdout, io.TextIOWrapper):  # A name may not fit the terminal's encoding.
            sys.stdout.reconfigure(errors="backslashreplace")
        from skeinway.cli.main import app

        app(prog_name="skeinway")
    finally:
        if interruption.has_happened:  # Whatever a library has made of the KeyboardInterrupt.
            os._exit(STATUS)  # Unloading the libraries would take another second.


if __name__ == "__main__":
    run()
