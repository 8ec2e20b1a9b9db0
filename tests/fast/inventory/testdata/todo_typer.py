"""A to-do list on Typer, which draws its help in boxes."""

import typer

app = typer.Typer()
remote = typer.Typer()
app.add_typer(remote, name="remote", help="Manage remotes")


@app.callback()
def main(file: str = typer.Option("", "--file", "-f"), verbose: bool = typer.Option(False, "--verbose", "-v")) -> None:
    """Keep a list."""


@app.command()
def add(text: str) -> None:
    """Add a task, with a description so long that it wraps at the edge of the box and goes on below it."""


@app.command("list", rich_help_panel="Reading")
def show() -> None:
    """List the tasks."""


@remote.command("add")
def add_remote() -> None:
    """Add a remote."""


@remote.command()
def remove() -> None:
    """Remove a remote."""


app()
