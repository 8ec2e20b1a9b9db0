"""A small product on argparse."""
import argparse

todo = argparse.ArgumentParser(prog="todo")
todo.add_argument("-f", "--file")
todo.add_argument("-v", "--verbose", action="store_true")
commands = todo.add_subparsers(title="things to do", metavar="COMMAND")
add = commands.add_parser("add", help="add a task, " + "which takes so many words to say that they wrap, " * 2)
add.add_argument("priority", choices=["high", "low"])
add.add_argument("words", nargs="*")
commands.add_parser("list", aliases=["ls"], help="list tasks")
remotes = commands.add_parser("remote", help="manage remotes").add_subparsers()
remotes.add_parser("add")
remotes.add_parser("remove", aliases=["rm"])
todo.parse_args()
