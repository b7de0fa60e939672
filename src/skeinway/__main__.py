"""`python -m skeinway`."""

from skeinway.cli.main import app

app(prog_name="skeinway")
