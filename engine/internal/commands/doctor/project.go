package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/product"
)

// ExamineProject builds the product, and returns what this machine has of all that the project's rows need.
func ExamineProject(ctx context.Context, s *run.Session) []Finding {
	prepareErr := s.Prepare(ctx)
	all := append([]Finding{examineProduct(s.Pool.Product, prepareErr)}, examineSecrets(s)...)
	if len(s.Catalogue.Project.Driver) > 0 {
		all = append(all, examineOwnDriver(ctx, s))
	}
	if prepareErr == nil {
		findings, err := examineRows(ctx, s)
		all = append(all, findings...)
		if err != nil {
			all = append(all, Finding{Name: "rows", Status: Broken, Detail: err.Error()})
		}
	}
	for i := range all {
		all[i].Area = "project"
		all[i].Detail = s.Mask(all[i].Detail)
	}
	return all
}

// examineOwnDriver returns whether the driver that journey.toml leads to works.
func examineOwnDriver(ctx context.Context, s *run.Session) Finding {
	ctx, cancel := context.WithTimeout(ctx, driverTimeout)
	defer cancel()
	f := Finding{Name: "driver", Status: Ready, Detail: "rows run on " + s.Options.Driver}
	if err := s.Pool.CheckDriver(ctx, s.Options.Driver); err != nil {
		f.setError(Broken, err)
	}
	return f
}

func examineProduct(staged *product.Product, prepareErr error) Finding {
	switch {
	case prepareErr != nil:
		return Finding{Name: "product", Status: Broken, Detail: prepareErr.Error(), Fix: "see [cli] in journey.toml"}
	case len(staged.Argv) == 0:
		return Finding{Name: "product", Status: Absent, Detail: "journey.toml names none", Fix: "for cli steps, set argv under [cli]"}
	case staged.Path == "":
		return Finding{Name: "product", Status: Absent, Detail: staged.Argv[0] + " is not on this machine", Fix: "install it, or correct argv under [cli]"}
	}
	path := strings.Replace(staged.Path, staged.Stage, "{stage}", 1)
	return Finding{Name: "product", Status: Ready, Detail: fmt.Sprintf("%s, sha256 %.12s", path, staged.SHA256)}
}

// examineSecrets returns a finding for each secret that is declared by name, and not by a glob.
func examineSecrets(s *run.Session) []Finding {
	var all []Finding
	for _, name := range s.Catalogue.Project.Secrets {
		if strings.ContainsAny(name, "*?[") {
			continue
		}
		f := Finding{Name: "secret " + name, Status: Ready, Detail: "it is set"}
		if _, isSet := s.Project.SecretEnv[name]; !isSet {
			f.Status = Absent
			f.Detail = "rows that use it are an ERROR"
			f.Fix = "export " + name
		}
		all = append(all, f)
	}
	return all
}

// examineRows returns a finding for each capability and requirement, and one that counts the rows.
func examineRows(ctx context.Context, s *run.Session) ([]Finding, error) {
	p := &plan.Plan{}
	if len(s.Catalogue.Journeys) > 0 {
		var err error
		if p, err = s.Planner().New(plan.Selection{}); err != nil {
			return nil, err
		}
	}
	neededBy, err := rowsByRequirement(s, p.Rows)
	if err != nil {
		return nil, err
	}
	prober := s.NewProber(p.Tier1)
	defer prober.Close(ctx)
	var all []Finding
	missing := map[*plan.Row][]string{}
	for _, name := range slices.Sorted(maps.Keys(neededBy)) {
		why := prober.WhyMissing(ctx, name)
		if err := prober.Err(); err != nil {
			return all, err
		}
		f := Finding{Name: "requires " + name, Status: Ready, Detail: describeRows(neededBy[name])}
		if why != "" {
			f.Status = Absent
			f.Detail = why + "; " + f.Detail
			f.Fix = requirementFix(s, name)
			for _, r := range neededBy[name] {
				missing[r] = append(missing[r], why)
			}
		}
		all = append(all, f)
	}
	limits := plan.Limits{Missing: func(r *plan.Row) ([]string, error) { return missing[r], nil }}
	if err := p.ApplyLimits(limits); err != nil {
		return all, err
	}
	return append(all, countRows(p.Rows)), nil
}

// rowsByRequirement returns the rows that need each requirement. It includes the capabilities that no row needs.
func rowsByRequirement(s *run.Session, rows []*plan.Row) (map[string][]*plan.Row, error) {
	neededBy := map[string][]*plan.Row{}
	for name := range s.Catalogue.Project.Capabilities {
		neededBy[name] = nil
	}
	for _, r := range rows {
		names, err := s.Requirements(r)
		if err != nil {
			return nil, err
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			neededBy[name] = append(neededBy[name], r)
		}
	}
	return neededBy, nil
}

// countRows returns the finding that says how many rows would run.
func countRows(rows []*plan.Row) Finding {
	if len(rows) == 0 {
		return Finding{Name: "rows", Status: Absent, Detail: "there are no journeys", Fix: "`journey new NAME -- ARGS` writes one"}
	}
	skipped := slices.DeleteFunc(slices.Clone(rows), func(r *plan.Row) bool { return r.Skip() == nil })
	f := Finding{Name: "rows", Status: Ready, Detail: fmt.Sprintf("%d of %d would run", len(rows)-len(skipped), len(rows))}
	if len(skipped) > 0 {
		f.Status = Absent
		f.Fix = "`journey explain " + skipped[0].Journey.Name + "` says why one skips"
	}
	return f
}

// requirementFix returns how to meet a requirement, or "" if the reason why it is missing says enough.
func requirementFix(s *run.Session, requirement string) string {
	_, isCapability := s.Catalogue.Project.Capabilities[requirement]
	switch {
	case isCapability:
		return "see " + requirement + " under [capabilities] in journey.toml"
	case slices.Contains([]string{"cli", "tier1"}, requirement):
		return ""
	case slices.Contains([]string{"linux", "darwin", "macos", "windows"}, requirement):
		return "run those rows on such a machine"
	}
	return "install " + requirement
}

func describeRows(rows []*plan.Row) string {
	switch len(rows) {
	case 0:
		return "no row needs it"
	case 1:
		return "for " + rows[0].ID
	}
	return fmt.Sprintf("for %s and %d more", rows[0].ID, len(rows)-1)
}
