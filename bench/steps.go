package main

import (
	"cmp"
	"fmt"
	"strconv"
)

const stepsEach = 5

// echoJourneys gives journeys of /bin/echo steps, each with its own check.
func echoJourneys(count, steps int) map[string]string {
	files := map[string]string{"journey.toml": "[cli]\nargv = [\"/bin/echo\"]\n"}
	for i := range count * steps {
		files[fmt.Sprintf("e2e/journeys/j%d.toml", i/steps)] += fmt.Sprintf("[[steps]]\nargv = [\"word%d\"]\nexpect = 'stdout == \"word%[1]d\\n\"'\n\n", i)
	}
	return files
}

func benchSteps(b *bench) error {
	count := b.size(200, 2*b.jobs)
	files := echoJourneys(count, stepsEach)
	for test := range count {
		bats := fmt.Sprintf("bats/%d.bats", test%b.jobs)
		files[bats] += fmt.Sprintf("@test \"t%d\" {\n", test)
		for i := test * stepsEach; i < (test+1)*stepsEach; i++ {
			files[fmt.Sprintf("scripts/t%d.txtar", test)] += fmt.Sprintf("exec /bin/echo word%d\nstdout '^word%[1]d$'\n", i)
			files[bats] += fmt.Sprintf("  run -0 /bin/echo word%d\n  [ \"$output\" = word%[1]d ]\n", i)
		}
		files[bats] += "}\n"
	}
	dir, err := b.write(files)
	if err != nil {
		return err
	}
	journey, bare := b.matrix("journey", dir), b.peer("bare spawns", "_spawn", strconv.Itoa(count*stepsEach))
	script, bats := b.peer("testscript", "_testscript", dir+"/scripts"), b.peer("bats", "_bats", dir+"/bats")
	bats.slow = true
	if err := b.race(fmt.Sprintf("steps: %d journeys of %d /bin/echo steps, each with a check", count, stepsEach), journey, bare, script, bats); err != nil {
		return err
	}
	ratio(journey, bare, "at most 1.1")
	ratio(script, bare, "")
	ratio(journey, script, "under 1")
	ratio(journey, bats, "under 1")
	return nil
}

func benchCheck(b *bench) error {
	count := b.size(1000, 10)
	dir, err := b.write(echoJourneys(count, stepsEach))
	if err != nil {
		return err
	}
	check := &contender{name: "journey check", argv: []string{b.journey, "-C", dir, "check"}}
	bare := b.peer("300 bare spawns", "_spawn", strconv.Itoa(b.size(300, 3)))
	if err := b.race(fmt.Sprintf("check: %d such files", count), check, bare); err != nil {
		return err
	}
	ratio(check, bare, "at most 1")
	return nil
}

func benchOutput(b *bench) error {
	size := b.size(1<<30, 8<<20)
	script := fmt.Sprintf("yes | head -c %d; echo the end", size)
	dir, err := b.write(map[string]string{
		"journey.toml":          "",
		"e2e/journeys/big.toml": fmt.Sprintf("steps = [{ type = 'shell', run = %q }]\nassertions = [{ kind = 'stdout_contains', value = 'the end' }]", script),
	})
	if err != nil {
		return err
	}
	journey := b.matrix("journey", dir)
	shell := &contender{name: "to a file, and grep", argv: []string{"sh", "-ec", "(" + script + `) >"$0"; grep -qF 'the end' "$0"; rm "$0"`, dir + "/out"}}
	journey.slow, shell.slow = true, true
	if err := b.race(fmt.Sprintf("output: a step prints %d MiB, and all of it is searched", size>>20), journey, shell); err != nil {
		return err
	}
	ratio(journey, shell, "")
	figure("peak memory of journey's largest process", journey.mebibytes(), "MiB", "under 100")
	return nil
}

func benchScale(b *bench) error {
	for _, size := range [][2]int{{b.size(200, 2), stepsEach}, {b.size(1000, 3), 1}} {
		few, steps := size[0], size[1]
		smallDir, err := b.write(echoJourneys(few, steps))
		largeDir, largeErr := b.write(echoJourneys(10*few, steps))
		if err = cmp.Or(err, largeErr); err != nil {
			return err
		}
		small, large := b.matrix(fmt.Sprint(few, " rows"), smallDir), b.matrix(fmt.Sprint(10*few, " rows"), largeDir)
		large.slow = true
		if err := b.race(fmt.Sprintf("scale: ten times the journeys, each a file with steps: %d", steps), small, large); err != nil {
			return err
		}
		ratio(large, small, "at most 11")
		figure("peak memory of journey's largest process", large.mebibytes(), "MiB", "under 300")
	}
	return nil
}
