package main

import (
	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

// filterFlags are the flags that select which rows run.
type filterFlags struct {
	selection engine.Selection
	shard     string
	since     string
}

// lastRelease is what --changed-since holds when it is given no ref.
const lastRelease = "the last vX.Y.Z tag"

func (f *filterFlags) add(cmd *cobra.Command) {
	defer groupNewFlags(cmd, flagsSelect)()
	flags := cmd.Flags()
	s := &f.selection
	flags.StringArrayVar(&s.Journeys, "journey", nil, "only journeys whose name matches `GLOB`")
	flags.StringArrayVar(&s.Checkpoints, "checkpoint", nil, "only rows whose checkpoint matches `GLOB`")
	flags.StringSliceVar(&s.Lanes, "lane", nil, "only this `LANE`: core, extended or diagnostic")
	flags.StringSliceVar(&s.CILanes, "ci-lane", nil, "only journeys with this ci_lane `TEXT`")
	flags.IntSliceVar(&s.Tiers, "tier", nil, "only this `TIER`: 0, or 1 for the opt-in journeys")
	flags.StringSliceVar(&s.TierLabels, "tier-label", nil, "only this `LABEL`: bronze, silver or gold")
	flags.StringSliceVar(&s.Tags, "tag", nil, "only journeys with this `TAG`")
	flags.StringSliceVar(&s.SkipTags, "skip-tag", nil, "leave out journeys with this `TAG`")
	flags.StringVar(&s.Where, "where", "", "only rows for which `EXPR` holds")
	flags.BoolVar(&s.Failed, "failed", false, "only rows that were red the last time they ran")
	flags.StringVar(&f.since, "changed-since", "", "only rows that a change since `REF` affects")
	flags.Lookup("changed-since").NoOptDefVal = lastRelease
	flags.StringVar(&f.shard, "shard", "", "only part `I/N` of the rows; auto reads it from the CI system")
}

// resolve returns the selection that the flags and the names make.
func (f *filterFlags) resolve(cmd *cobra.Command, names []string) (s engine.Selection, err error) {
	s = f.selection
	s.Names = names
	if cmd.Flags().Changed("changed-since") {
		ref := f.since
		if ref == lastRelease {
			ref = ""
		}
		s.ChangedSince = &ref
	}
	if cmd.Flags().Changed("shard") {
		s.Shard, s.Shards, err = parseShard(f.shard)
	}
	return s, err
}
