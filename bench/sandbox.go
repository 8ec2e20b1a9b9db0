package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit/guests"
)

// benchSandbox measures rows of one step in the sandbox, against the same rows in a folder and in a container.
func benchSandbox(b *bench) (err error) {
	image, err := guests.MakeImage(guests.ImageSpec{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, image.Remove()) }()
	rows := b.size(50, 2)
	files := map[string]string{"journey.toml": fmt.Sprintf("[drivers.docker]\nimage = %q\n", image.Name)}
	for row := range rows {
		files[fmt.Sprintf("e2e/journeys/j%d.toml", row)] = echoStep
	}
	dir, err := b.writeFolder(files)
	if err != nil {
		return err
	}
	local := b.journeyMatrix("local", dir, "--driver", "local")
	sandbox := b.journeyMatrix("sandbox", dir, "--driver", "sandbox")
	docker := b.journeyMatrix("docker", dir, "--driver", "docker")
	docker.slow = true
	if err := b.compare(fmt.Sprintf("sandbox: %d rows of one step", rows), local, sandbox, docker); err != nil {
		return err
	}
	printRatio(sandbox, local, "at most 1.5")
	printRatio(docker, sandbox, "at least 50")
	return nil
}

// benchForks measures one more row in the sandbox, on Go's src tree and on ten times that. It takes the
// time of a row from the report, because the first fork and the last removal of such a tree vary by
// more than a thousand rows take.
func benchForks(b *bench) error {
	source, err := b.sourceTree()
	if err != nil {
		return err
	}
	// The second kind of row is the worst case of a tree too large to have a watch on each file.
	kinds := []struct {
		journey, script, what, aim string
		rows                       int
	}{
		{"files", changeFourFiles, "changes four files", "at most 1.5", b.size(200, 3)},
		{"folder", "mkdir src/added", "makes a folder", "", b.size(20, 1)},
	}
	var contenders []*contender
	perRow := map[*contender]map[string][]float64{}
	for _, copies := range []int{1, 10} {
		const copyTree = `cp -RL "$0" src; for n in $(seq 2 "$1"); do cp -RL "$0" src$n; done; chmod -R u+w .`
		files := map[string]string{
			"journey.toml":                "driver = 'sandbox'",
			"e2e/checkpoints/c-tree.toml": fmt.Sprintf("trace = false\nsteps = [{ type = 'shell', timeout = '30m', argv = ['sh', '-c', %q, %q, '%d'] }]", copyTree, source, copies),
		}
		for _, kind := range kinds {
			for row := range kind.rows {
				files[fmt.Sprintf("e2e/journeys/%s-%d.toml", kind.journey, row)] = treeJourney(kind.script)
			}
		}
		dir, err := b.writeFolder(files)
		if err != nil {
			return err
		}
		c := b.journeyMatrix(fmt.Sprintf("%d x the tree", copies), dir, "--json")
		perRow[c] = map[string][]float64{}
		c.after = func(output []byte) error { return addRowTimes(perRow[c], output) }
		contenders = append(contenders, c)
	}
	if err := b.compare("forks: sandbox rows on Go's src tree, and on ten copies of it", contenders...); err != nil {
		return err
	}
	for _, kind := range kinds {
		small, large := perRow[contenders[0]][kind.journey], perRow[contenders[1]][kind.journey]
		printFigure("one more row that "+kind.what, 1000*median(small), "ms", "")
		printFigure("the same on ten times the tree", median(large)/median(small), "x", kind.aim)
	}
	return nil
}

// addRowTimes adds the seconds that each row of a run's JSON report took, by the first word of its name.
func addRowTimes(times map[string][]float64, output []byte) error {
	var doc report.Document
	// Standard error comes before the document.
	_, text, _ := strings.Cut("\n"+string(output), "\n{")
	if err := json.NewDecoder(strings.NewReader("{" + text)).Decode(&doc); err != nil {
		return fmt.Errorf("reading the report: %w", err)
	}
	for _, row := range doc.Rows {
		kind, _, _ := strings.Cut(row.Journey, "-")
		times[kind] = append(times[kind], row.DurationS)
	}
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
