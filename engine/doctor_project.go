package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ExamineProject builds the product, and says which of the project's rows this machine can run.
func (s *Session) ExamineProject(ctx context.Context) []Finding {
	all := []Finding{s.examineProduct(ctx)}
	for _, name := range s.cat.Project.Secrets {
		f := Finding{Name: "secret " + name, Status: Ready, Detail: "it is set"}
		if _, isSet := s.declared[name]; strings.ContainsAny(name, "*?[") {
			continue
		} else if !isSet {
			f.Status, f.Detail, f.Fix = Absent, "rows that use it are an ERROR", "export "+name
		}
		all = append(all, f)
	}
	if s.failure == nil {
		more, err := s.examineRows(ctx)
		if all = append(all, more...); err != nil {
			all = append(all, Finding{Name: "rows", Status: Broken, Detail: err.Error()})
		}
	}
	for i, f := range all {
		all[i].Area, all[i].Detail = "project", s.Mask(f.Detail)
	}
	return all
}

func (s *Session) examineProduct(ctx context.Context) Finding {
	f := Finding{Name: "product", Status: Broken}
	switch err := s.prepare(ctx); {
	case err != nil:
		f.Detail, f.Fix = err.Error(), "see [cli] in journey.toml"
	case len(s.product.Argv) == 0:
		f.Status, f.Detail, f.Fix = Absent, "journey.toml names none", "for cli steps, set argv under [cli]"
	case s.product.Path == "":
		f.Status, f.Detail, f.Fix = Absent, s.product.Argv[0]+" is not on this machine", "install it, or correct argv under [cli]"
	default:
		f.Status, f.Detail = Ready, fmt.Sprintf("%s, sha256 %.12s", strings.Replace(s.product.Path, s.product.Stage, "{stage}", 1), s.product.SHA256)
	}
	return f
}

// examineRows gives a finding for each capability and requirement, and one that counts the rows.
func (s *Session) examineRows(ctx context.Context) (all []Finding, err error) {
	plan := &Plan{}
	if len(s.cat.Journeys) > 0 {
		if plan, err = s.Plan(Selection{}); err != nil {
			return nil, err
		}
	}
	needed := map[string][]*Row{}
	for name := range s.cat.Project.Capabilities {
		needed[name] = nil
	}
	for _, row := range plan.Rows {
		names, err := s.requirements(row)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			needed[name] = append(needed[name], row)
		}
	}
	p := &prober{s: s, lacks: map[string]string{}}
	defer p.close(ctx)
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		f := Finding{Name: "requires " + name, Status: Ready, Detail: rowNames(needed[name])}
		if why := p.lacking(ctx, name); why != "" {
			f.Status, f.Detail, f.Fix = Absent, why+"; "+f.Detail, s.remedy(name)
			for _, row := range needed[name] {
				row.skip = why
			}
		}
		if p.failure != nil {
			return all, p.failure
		}
		all = append(all, f)
	}
	skipped := slices.DeleteFunc(slices.Clone(plan.Rows), func(row *Row) bool { return row.skip == "" })
	f := Finding{Name: "rows", Status: Ready, Detail: fmt.Sprintf("%d of %d would run", len(plan.Rows)-len(skipped), len(plan.Rows))}
	if len(plan.Rows) == 0 {
		f.Status, f.Detail, f.Fix = Absent, "there are no journeys", "`journey new NAME -- ARGS` writes one"
	} else if len(skipped) > 0 {
		f.Status, f.Fix = Absent, "`journey explain "+skipped[0].journey.Name+"` says why one skips"
	}
	return append(all, f), nil
}

func (s *Session) remedy(requirement string) string {
	switch _, isCapability := s.cat.Project.Capabilities[requirement]; {
	case isCapability:
		return "see " + requirement + " under [capabilities] in journey.toml"
	case slices.Contains([]string{"cli", "tier1"}, requirement):
		return ""
	case slices.Contains([]string{"linux", "darwin", "macos", "windows"}, requirement):
		return "run those rows on such a machine"
	}
	return "install " + requirement
}

func rowNames(rows []*Row) string {
	switch len(rows) {
	case 0:
		return "no row needs it"
	case 1:
		return "for " + rows[0].ID
	}
	return fmt.Sprintf("for %s and %d more", rows[0].ID, len(rows)-1)
}
