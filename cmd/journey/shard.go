package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// shardSource is a pair of environment variables by which a CI system or a scheduler numbers its parallel jobs.
type shardSource struct {
	indexVar, countVar string
	firstIndex         int
}

// shardSources returns the systems that --shard auto knows.
func shardSources() []shardSource {
	return []shardSource{
		{slurmIndexVar, "SLURM_ARRAY_TASK_COUNT", 0}, // counted from SLURM_ARRAY_TASK_MIN
		{"CI_NODE_INDEX", "CI_NODE_TOTAL", 1},        // GitLab
		{"BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0},
		{"CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0},
		{"SYSTEM_JOBPOSITIONINPHASE", "SYSTEM_TOTALJOBSINPHASE", 1}, // Azure Pipelines
		{"BITBUCKET_PARALLEL_STEP", "BITBUCKET_PARALLEL_STEP_COUNT", 0},
		{"JOB_COMPLETION_INDEX", "JOB_COMPLETION_COUNT", 0}, // Kubernetes sets no count, so the Job must
	}
}

const slurmIndexVar = "SLURM_ARRAY_TASK_ID"

// parseShard reads the value of --shard. The index counts from 1.
func parseShard(text string) (index, count int, err error) {
	if text == "auto" {
		index, count, err = shardFromEnvironment()
		if err != nil {
			return 0, 0, fmt.Errorf("--shard auto: %w", err)
		}
		if index < 1 || index > count {
			return 0, 0, fmt.Errorf("--shard auto: the environment gives shard %d of %d: number the jobs without gaps", index, count)
		}
		return index, count, nil
	}
	indexText, countText, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(indexText)
	count, countErr := strconv.Atoi(countText)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return 0, 0, fmt.Errorf("--shard %s: write it as I/N, with I from 1 to N, or as auto", text)
	}
	return index, count, nil
}

// shardFromEnvironment reads the shard from the first source that is set. The index counts from 1.
func shardFromEnvironment() (index, count int, err error) {
	var tried []string
	for _, source := range shardSources() {
		if os.Getenv(source.indexVar) == "" {
			tried = append(tried, source.indexVar)
			continue
		}
		var env envNumbers
		index = env.required(source.indexVar) - source.firstIndex
		count = env.required(source.countVar)
		if source.indexVar == slurmIndexVar {
			first := env.optional("SLURM_ARRAY_TASK_MIN", 0)
			step := max(1, env.optional("SLURM_ARRAY_TASK_STEP", 1))
			last := first + (count-1)*step
			// With --array=1,4,7 some shard would never run, and the first task would still be green.
			if env.err == nil && env.optional("SLURM_ARRAY_TASK_MAX", last) != last {
				return 0, 0, errors.New("the array's tasks are not evenly spaced: number them without gaps")
			}
			index = (index - first) / step
		}
		return index + 1, count, env.err
	}
	if os.Getenv("CI_NODE_TOTAL") == "1" { // GitLab gives a job without `parallel` no index
		return 1, 1, nil
	}
	return 0, 0, fmt.Errorf("none of %s is set: give I/N", strings.Join(tried, ", "))
}

// envNumbers reads numbers from the environment, and collects the errors.
type envNumbers struct{ err error }

func (e *envNumbers) required(name string) int {
	text := os.Getenv(name)
	n, err := strconv.Atoi(text)
	if err != nil {
		e.err = errors.Join(e.err, fmt.Errorf("%s must be set to a number, and is %q", name, text))
	}
	return n
}

func (e *envNumbers) optional(name string, fallback int) int {
	if os.Getenv(name) == "" {
		return fallback
	}
	return e.required(name)
}
