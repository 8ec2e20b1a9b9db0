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

type inventoryFlags struct{ strict, check, json bool }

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
	addJSON(cmd, &f.json)
	return cmd
}

func runInventory(a *app, cmd *cobra.Command, session *sessionFlags, f inventoryFlags) error {
	cat, options, err := session.load(a)
	if err != nil {
		return err
	}
	options.Observer = a.newTerminal(f.json, false)
	var doc *inventory.Document
	if err := a.session(cat, options, func(s *engine.Session) (err error) {
		doc, err = s.Inventory(cmd.Context())
		return err
	}); err != nil {
		return err
	}
	path := filepath.Join(cat.Dir, inventory.FileName)
	shown := strings.TrimPrefix(path, cat.Root+"/")
	state, current, err := keepInventory(path, shown, a.mask(doc.Markdown()), f.check)
	if err != nil {
		return err
	}
	prose := a.textOutput(f.json)
	for _, gap := range doc.Gaps {
		place := gap.File
		if gap.Line > 0 {
			place += ":" + strconv.Itoa(gap.Line)
		}
		fmt.Fprint(prose, a.mask(fmt.Sprintf("%s: %s: %s\n", place, gap.Problem, gap.Fix)))
	}
	fmt.Fprintf(prose, "%s\n%s\n", doc.Summary(), state)
	if f.json {
		err = a.printJSON(doc)
	}
	if err == nil && (!current || f.strict && len(doc.Gaps) > 0) {
		return exitError{code: 1}
	}
	return err
}

// keepInventory writes the file unless it is current already, or under check only compares it.
func keepInventory(path, shown, text string, check bool) (state string, current bool, err error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", false, err
	}
	// A checkout may have given it CRLF.
	switch old := strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n"); {
	case old == text:
		return shown + " is up to date", true, nil
	case !check:
		return "wrote " + shown, true, durable.WriteFile(filepath.Dir(path), path, []byte(text))
	case err != nil:
		return shown + " is missing: run `journey inventory`, and commit it", false, nil
	default:
		diff := strings.TrimSuffix(values.Mask(nil).Diff(shown, "now", old, text), "\n")
		return diff + "\n" + shown + " is out of date: run `journey inventory`, and commit it", false, nil
	}
}
