// A to-do list on yargs, whose help starts each command with the program's name.
require("yargs")
  .scriptName("todo")
  .option("file", { alias: "f", type: "string", describe: "The list, in a description so long that it wraps and goes on in the next line" })
  .option("verbose", { alias: "v", type: "boolean" })
  .command("add <text>", "Add a task, with a description so long that it wraps and goes on in the next line")
  .command("list", "List the tasks")
  .command("remote", "Manage remotes", (remote) => remote.command("add <name>", "Add one").command(["remove", "rm"], "Remove one"))
  .parse();
