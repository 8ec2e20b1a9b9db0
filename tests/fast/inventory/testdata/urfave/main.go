// Todo is a small product on urfave/cli.
package main

import (
	"log"
	"os"

	"github.com/urfave/cli/v2"
)

func main() {
	app := &cli.App{
		Name:  "todo",
		Flags: []cli.Flag{&cli.StringFlag{Name: "file", Aliases: []string{"f"}}, &cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}}},
		Commands: []*cli.Command{
			{Name: "add", Usage: "add a task", Category: "every day"},
			{Name: "list", Aliases: []string{"ls"}, Usage: "list tasks", Category: "every day"},
			{Name: "remote", Category: "sharing", Subcommands: []*cli.Command{{Name: "add"}, {Name: "remove", Aliases: []string{"rm"}}}},
		},
	}
	if err := app.Run(os.Args); err != nil {
		log.Fatal(err)
	}
}
