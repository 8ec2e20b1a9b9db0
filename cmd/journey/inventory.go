package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/lang/values"
)

type inventoryFlags struct{ strict, check, flags, json bool }

func newInventoryCommand(a *app) *cobra.Command {
	var session sessionFlags
	var f inventoryFlags
	cmd := &cobra.Command{
		Use:     "inventory",
		Short:   "Show which of the product's commands no journey runs, and regenerate " + inventory.FileName,
		Example: "  journey inventory\n  journey inventory --strict --check",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runInventory(a, cmd, &session, f) },
	}
	session.add(cmd)
	session.addJobs(cmd, "ask `N` commands for their help at once")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail on a gap")
	cmd.Flags().BoolVar(&f.check, "check", false, "fail when "+inventory.FileName+" is out of date, and write nothing")
	cmd.Flags().BoolVar(&f.flags, "flags", false, "count flags too (the default for a product with no subcommand)")
	addJSONFlag(cmd, &f.json)
	return cmd
}

// runInventory is `journey inventory`, and also `journey matrix --inventory`.
func runInventory(a *app, cmd *cobra.Command, session *sessionFlags, f inventoryFlags) error {
	cat, options, err := session.load(a)
	if err != nil {
		return err
	}
	if f.flags {
		cat.Project.Inventory.Flags = true
	}
	options.Observer = a.newTerminal(f.json)
	var doc *inventory.Document
	err = a.session(cat, options, func(s *engine.Session) (err error) {
		doc, err = s.Inventory(cmd.Context())
		return err
	})
	if err != nil {
		return err
	}
	path := filepath.Join(cat.Dir, inventory.FileName)
	name := strings.TrimPrefix(path, cat.Root+"/")
	message, upToDate, err := updateInventory(path, name, a.mask(doc.Markdown()), f.check)
	if err != nil {
		return err
	}
	out := a.textOutput(f.json)
	for _, gap := range doc.Gaps {
		place := gap.File
		if gap.Line > 0 {
			place += ":" + strconv.Itoa(gap.Line)
		}
		fmt.Fprint(out, a.mask(fmt.Sprintf("%s: %s: %s\n", place, gap.Problem, gap.Fix)))
	}
	fmt.Fprintf(out, "%s\n%s\n", doc.Summary(), message)
	if f.json {
		err = a.printJSON(doc)
	}
	refusedGaps := f.strict && len(doc.Gaps) > 0
	if err == nil && (!upToDate || refusedGaps) {
		return exitError{code: 1}
	}
	return err
}

// updateInventory writes text to the inventory file, unless the file is up to date or checkOnly is set.
// It returns a message for the user, and reports whether the file is now up to date. name is how the message shows the file.
func updateInventory(path, name, text string, checkOnly bool) (message string, upToDate bool, err error) {
	data, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return "", false, err
	}
	// An editor or a checkout may have added a byte order mark or CRLF.
	old := strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
	switch {
	case old == text:
		return name + " is up to date", true, nil
	case !checkOnly:
		return "wrote " + name, true, durable.WriteFile(filepath.Dir(path), path, []byte(text))
	case missing:
		return name + " is missing: run `journey inventory`, and commit it", false, nil
	default:
		diff := strings.TrimSuffix(values.Mask(nil).Diff(name, "now", old, text), "\n")
		return diff + "\n" + name + " is out of date: run `journey inventory`, and commit it", false, nil
	}
}
