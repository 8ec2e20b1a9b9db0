package run

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/host/cover"
	"github.com/journey/journey/internal/report"
)

// coverPlaceholder is true or false in the product's build. One of that name in the project's [vars] comes first.
// A --var does not, since the build never sees those.
const coverPlaceholder = "{cover}"

// buildArgv returns the build under [cli], told whether to count coverage.
func (s *Session) buildArgv(covered bool) []string {
	argv := slices.Clone(s.Catalogue.Project.CLI.Build)
	if _, isVariable := s.Catalogue.Project.Vars["cover"]; isVariable {
		return argv
	}
	for i, word := range argv {
		argv[i] = strings.ReplaceAll(word, coverPlaceholder, strconv.FormatBool(covered))
	}
	return argv
}

// prepareCover readies the folder of --cover, and replaces the staged product by one that counts, if the build can make one.
// The caller has taken the digest of the plain one, so that checkpoints keep their keys.
func (s *Session) prepareCover(ctx context.Context) error {
	if s.Options.Product == "" && !slices.Equal(s.buildArgv(true), s.buildArgv(false)) {
		plain := s.Pool.Product
		defer plain.Close()
		if err := s.stageProduct(ctx, true); err != nil {
			return err
		}
	}
	s.cover = &cover.Folder{Dir: s.Options.Cover, Stage: s.Pool.Product.Stage, RepoRoot: s.Catalogue.Root}
	return s.cover.Prepare()
}

// coverage merges what the rows counted, and returns the totals.
func (s *Session) coverage(ctx context.Context) (all []report.Coverage) {
	for _, t := range s.cover.Totals(ctx, s.Pool.Product.Path) {
		c := report.Coverage{Language: t.Language, Path: t.Path}
		if t.Err != nil {
			c.Reason = s.Mask(t.Err.Error())
		} else {
			c.Covered, c.Total, c.Unit = t.Covered, t.Count, t.Unit
		}
		all = append(all, c)
	}
	if len(all) == 0 {
		s.Events.Notice(`--cover found no counts: a Go build needs "-cover={cover}", an LLVM build its flags when {cover} is true, and Python needs coverage.py`)
	}
	return all
}
