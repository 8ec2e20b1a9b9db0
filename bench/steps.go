package main

import (
	"fmt"
	"strconv"
)

const stepsPerJourney = 5

// echoJourneys returns the files of a project with count journeys. Each step runs /bin/echo and checks its output.
func echoJourneys(count, steps int) map[string]string {
	files := map[string]string{"journey.toml": "[cli]\nargv = [\"/bin/echo\"]\n"}
	for i := range count * steps {
		name := fmt.Sprintf("e2e/journeys/j%d.toml", i/steps)
		files[name] += fmt.Sprintf("[[steps]]\nargv = [\"word%d\"]\nexpect = 'stdout == \"word%[1]d\\n\"'\n\n", i)
	}
	return files
}

// benchSteps measures the cost of a step, against starting the same processes with no test tool at all.
func benchSteps(b *bench) error {
	count := b.size(200, 2*b.jobs)
	files := echoJourneys(count, stepsPerJourney)
	for test := range count {
		bats := fmt.Sprintf("bats/%d.bats", test%b.jobs)
		files[bats] += fmt.Sprintf("@test \"t%d\" {\n", test)
		for i := test * stepsPerJourney; i < (test+1)*stepsPerJourney; i++ {
			files[fmt.Sprintf("scripts/t%d.txtar", test)] += fmt.Sprintf("exec /bin/echo word%d\nstdout '^word%[1]d$'\n", i)
			files[bats] += fmt.Sprintf("  run -0 /bin/echo word%d\n  [ \"$output\" = word%[1]d ]\n", i)
		}
		files[bats] += "}\n"
	}
	dir, err := b.writeFolder(files)
	if err != nil {
		return err
	}
	journey := b.journeyMatrix("journey", dir)
	bare := b.peer("bare spawns", "_spawn", strconv.Itoa(count*stepsPerJourney))
	script := b.peer("testscript", "_testscript", dir+"/scripts")
	bats := b.peer("bats", "_bats", dir+"/bats")
	bats.slow = true
	title := fmt.Sprintf("steps: %d journeys of %d /bin/echo steps, each with a check", count, stepsPerJourney)
	if err := b.compare(title, journey, bare, script, bats); err != nil {
		return err
	}
	printRatio(journey, bare, "at most 1.1")
	printRatio(script, bare, "")
	printRatio(journey, script, "under 1")
	printRatio(journey, bats, "under 1")
	return nil
}

// benchCheck measures how fast a large catalogue is loaded and validated.
func benchCheck(b *bench) error {
	count := b.size(1000, 10)
	dir, err := b.writeFolder(echoJourneys(count, stepsPerJourney))
	if err != nil {
		return err
	}
	check := &contender{name: "journey check", argv: []string{b.journey, "-C", dir, "check"}}
	bare := b.peer("300 bare spawns", "_spawn", strconv.Itoa(b.size(300, 3)))
	title := fmt.Sprintf("check: %d such files", count)
	if err := b.compare(title, check, bare); err != nil {
		return err
	}
	printRatio(check, bare, "at most 1")
	return nil
}

// benchOutput measures the time and memory that a step with a very long output takes.
func benchOutput(b *bench) error {
	size := b.size(1<<30, 8<<20)
	script := fmt.Sprintf("yes | head -c %d; echo the end", size)
	dir, err := b.writeFolder(map[string]string{
		"journey.toml":          "",
		"e2e/journeys/big.toml": fmt.Sprintf("steps = [{ type = 'shell', run = %q }]\nassertions = [{ kind = 'stdout_contains', value = 'the end' }]", script),
	})
	if err != nil {
		return err
	}
	journey := b.journeyMatrix("journey", dir)
	shell := &contender{name: "to a file, and grep", argv: []string{"sh", "-ec", "(" + script + `) >"$0"; grep -qF 'the end' "$0"; rm "$0"`, dir + "/out"}}
	journey.slow = true
	shell.slow = true
	title := fmt.Sprintf("output: a step prints %d MiB, and all of it is searched", size>>20)
	if err := b.compare(title, journey, shell); err != nil {
		return err
	}
	printRatio(journey, shell, "")
	printFigure("peak memory of journey's largest process", journey.peakMiB(), "MiB", "under 100")
	return nil
}

// benchScale measures whether ten times the journeys take more than ten times as long.
func benchScale(b *bench) error {
	for _, size := range []struct{ journeys, steps int }{
		{b.size(200, 2), stepsPerJourney},
		{b.size(1000, 3), 1},
	} {
		smallDir, err := b.writeFolder(echoJourneys(size.journeys, size.steps))
		if err != nil {
			return err
		}
		largeDir, err := b.writeFolder(echoJourneys(10*size.journeys, size.steps))
		if err != nil {
			return err
		}
		small := b.journeyMatrix(fmt.Sprint(size.journeys, " rows"), smallDir)
		large := b.journeyMatrix(fmt.Sprint(10*size.journeys, " rows"), largeDir)
		large.slow = true
		title := fmt.Sprintf("scale: ten times the journeys, each a file with steps: %d", size.steps)
		if err := b.compare(title, small, large); err != nil {
			return err
		}
		printRatio(large, small, "at most 11")
		printFigure("peak memory of journey's largest process", large.peakMiB(), "MiB", "under 300")
	}
	return nil
}
