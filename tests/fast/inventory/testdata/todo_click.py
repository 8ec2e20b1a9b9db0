"""A small product on click."""
import click


@click.group()
@click.option("-f", "--file", type=click.Choice(["add", "list"]))
@click.option("-v", "--verbose/--quiet")
def todo(file: str, verbose: bool) -> None:
    """Keeps a list."""


@todo.group()
def remote() -> None:
    """Manage remotes."""


for group, name in [(todo, "add"), (todo, "list"), (remote, "add"), (remote, "remove")]:
    group.add_command(click.Command(name, help=f"Do {name}."))
todo()
