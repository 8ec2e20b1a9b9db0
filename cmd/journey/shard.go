package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// shardSources are the systems that --shard auto knows, with the number of their first shard.
var shardSources = []struct {
	index, count string
	first        int
}{
	{"SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT", 0}, // counted from SLURM_ARRAY_TASK_MIN
	{"CI_NODE_INDEX", "CI_NODE_TOTAL", 1},                // GitLab
	{"BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0},
	{"CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0},
	{"JOB_COMPLETION_INDEX", "JOB_COMPLETION_COUNT", 0}, // Kubernetes gives no count, so the Job sets it
}

// parseShard gives the index, from 1, and the count.
func parseShard(text string) (index, count int, err error) {
	if text == "auto" {
		index, count, err = shardFromEnvironment()
	} else {
		i, n, _ := strings.Cut(text, "/")
		index, _ = strconv.Atoi(i) // what is no number is 0, and refused below
		if number, err := strconv.Atoi(n); err == nil {
			count = number
		}
	}
	if err == nil && (index < 1 || index > count) {
		err = errors.New("write it as I/N, with I from 1 to N, or as auto")
		if text == "auto" {
			err = fmt.Errorf("the environment gives shard %d of %d: number the jobs without gaps", index, count)
		}
	}
	if err != nil {
		return 0, 0, fmt.Errorf("--shard %s: %w", text, err)
	}
	return index, count, nil
}

func shardFromEnvironment() (index, count int, err error) {
	number := func(name string, fallback ...int) int {
		text := os.Getenv(name)
		if text == "" && len(fallback) > 0 {
			return fallback[0]
		}
		n, failure := strconv.Atoi(text)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s must be set to a number, and is %q", name, text))
		}
		return n
	}
	var names []string
	for _, source := range shardSources {
		if names = append(names, source.index); os.Getenv(source.index) == "" {
			continue
		}
		index, count = number(source.index)-source.first, number(source.count)
		if strings.HasPrefix(source.index, "SLURM") {
			first, step := number("SLURM_ARRAY_TASK_MIN", 0), max(1, number("SLURM_ARRAY_TASK_STEP", 1))
			// With --array=1,4,7 some part would be nobody's, and the first task would still be green.
			if last := first + (count-1)*step; err == nil && number("SLURM_ARRAY_TASK_MAX", last) != last {
				return 0, 0, errors.New("the array's tasks are not evenly spaced: number them without gaps")
			}
			index = (index - first) / step
		}
		return index + 1, count, err
	}
	return 0, 0, fmt.Errorf("none of %s is set: give I/N", strings.Join(names, ", "))
}
