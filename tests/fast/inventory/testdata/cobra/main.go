// Todo is a small product on cobra. With -X main.extra=NAME it has one more command.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

var extra string

func command(use string, aliases ...string) *cobra.Command {
	return &cobra.Command{Use: use, Aliases: aliases, Short: "Do " + use, Run: func(c *cobra.Command, _ []string) { fmt.Println(c.CommandPath()) }}
}

func main() {
	root := &cobra.Command{Use: "todo", Long: "Keeps a list.\n\nCommon commands:\n  prose       is not one", Example: "  todo add milk\n\nOr to see it:\n  todo list"}
	root.PersistentFlags().StringP("file", "f", "", "the list")
	root.PersistentFlags().BoolP("verbose", "v", false, "say more")
	root.AddGroup(&cobra.Group{ID: "daily", Title: "Every day"})
	add, list, remote := command("add"), command("list", "ls"), &cobra.Command{Use: "remote", Short: "Manage remotes"}
	add.GroupID = "daily"
	list.AddCommand(command("done"))
	remote.AddCommand(command("add"), command("remove", "rm"))
	root.AddCommand(add, list, remote)
	if extra != "" {
		root.AddCommand(command(extra))
	}
	if root.Execute() != nil {
		os.Exit(1)
	}
}
