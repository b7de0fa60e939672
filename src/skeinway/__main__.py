"""The `skeinway` command, and `python -m skeinway`."""

import sys

from skeinway.cli.interruption import STATUS, Interruption


def run() -> None:
    interruption = Interruption()
    try:
        interruption.listen()
        from skeinway.cli.main import app

        app(prog_name="skeinway")
    finally:
        if interruption.has_happened:  # Whatever a library has made of the KeyboardInterrupt.
            sys.exit(STATUS)


if __name__ == "__main__":
    run()
