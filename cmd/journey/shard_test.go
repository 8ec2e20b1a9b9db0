package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAShardIsReadFromTheFlagOrTheEnvironment(t *testing.T) {
	const slurm = "SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_ID=15 "
	for _, c := range []struct{ flag, env, want string }{
		{"2/3", "", "shard 2/3"},
		{"0/3", "", "with I from 1 to N"},
		{"4/3", "", "with I from 1 to N"},
		{"1", "", "with I from 1 to N"},
		{"1/99999999999999999999", "", "with I from 1 to N"},
		{"auto", "", "none of SLURM_ARRAY_TASK_ID, CI_NODE_INDEX"},
		{"auto", "CI_NODE_INDEX=1 CI_NODE_TOTAL=2", "shard 1/2"},
		{"auto", "CI_NODE_TOTAL=1", "shard 1/1"},
		{"auto", "CI_NODE_TOTAL=2", "none of"},
		{"auto", "SYSTEM_JOBPOSITIONINPHASE=2 SYSTEM_TOTALJOBSINPHASE=3", "shard 2/3"},
		{"auto", "BITBUCKET_PARALLEL_STEP=0 BITBUCKET_PARALLEL_STEP_COUNT=3", "shard 1/3"},
		{"auto", "CIRCLE_NODE_INDEX=1 CIRCLE_NODE_TOTAL=2", "shard 2/2"},
		{"auto", "CIRCLE_NODE_INDEX=2 CIRCLE_NODE_TOTAL=2", "gives shard 3 of 2"},
		{"auto", "JOB_COMPLETION_INDEX=0", "JOB_COMPLETION_COUNT must be set to a number"},
		{"auto", slurm + "SLURM_ARRAY_TASK_STEP=5 SLURM_ARRAY_TASK_MAX=20", "shard 2/3"},
		{"auto", slurm + "SLURM_ARRAY_TASK_MAX=20", "not evenly spaced"},
	} {
		t.Run(c.flag+" "+c.env, func(t *testing.T) {
			for _, source := range shardSources() {
				t.Setenv(source.indexVar, "")
				t.Setenv(source.countVar, "")
			}
			t.Setenv("SLURM_ARRAY_TASK_STEP", "")
			for _, assignment := range strings.Fields(c.env) {
				name, value, _ := strings.Cut(assignment, "=")
				t.Setenv(name, value)
			}
			index, count, err := parseShard(c.flag)
			got := fmt.Sprintf("shard %d/%d", index, count)
			if err != nil {
				got = strings.TrimPrefix(err.Error(), "--shard")
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
