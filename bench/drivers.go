package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/testkit/guests"
)

const echoStep = "[[steps]]\ntype = 'shell'\nargv = ['/bin/echo', 'word']\nexpect = 'stdout == \"word\\n\"'\n"

// benchDrivers measures a step in a guest, against one call of `docker exec` or `ssh`.
func benchDrivers(b *bench) error { return errors.Join(benchDocker(b), benchSSH(b)) }

func benchDocker(b *bench) (err error) {
	image, err := guests.MakeImage(guests.ImageSpec{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, image.Remove()) }()
	id, err := guests.Docker("run", "--detach", image.Name, "sleep", "3600")
	if err != nil {
		return err
	}
	defer func() {
		_, removeErr := guests.Docker("rm", "--force", id)
		err = errors.Join(err, removeErr)
	}()
	config := fmt.Sprintf("[drivers.docker]\nimage = %q\n", image.Name)
	if err := b.dockerRow(config, image.Name); err != nil {
		return err
	}
	return b.remoteSteps("docker", config, "docker exec", []string{"docker", "exec", id})
}

// dockerRow compares a whole run of one row, of one step, with the same program under `docker run --rm`.
func (b *bench) dockerRow(config, image string) error {
	dir, err := b.writeFolder(map[string]string{"journey.toml": config, "e2e/journeys/one.toml": echoStep})
	if err != nil {
		return err
	}
	row := b.journeyMatrix("a row of 1 step", dir, "--driver", "docker")
	peer := &contender{name: "docker run --rm", argv: []string{"docker", "run", "--rm", image, "/bin/echo", "word"}}
	if err := b.compare("drivers: a container for one /bin/echo", row, peer); err != nil {
		return err
	}
	printRatio(row, peer, "under 1.5")
	return nil
}

func benchSSH(b *bench) (err error) {
	server, err := guests.StartSSHD()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	return b.remoteSteps("ssh", server.Config(), "ssh call", slices.Concat([]string{"ssh"}, server.Options, []string{server.Target}))
}

// remoteSteps finds the cost of a step from the difference between a long journey and one of a single step.
// It compares that with call, the start of a command line that runs a program in the guest.
func (b *bench) remoteSteps(driver, config, callName string, call []string) error {
	steps := b.size(500, 3)
	calls := b.size(10, 1)
	dir, err := b.writeFolder(map[string]string{
		"journey.toml":           config,
		"e2e/journeys/one.toml":  echoStep,
		"e2e/journeys/many.toml": strings.Repeat(echoStep, 1+steps),
	})
	if err != nil {
		return err
	}
	one := b.journeyMatrix("a journey of 1 step", dir, "--driver", driver, "--journey", "one")
	many := b.journeyMatrix(fmt.Sprintf("a journey of %d steps", 1+steps), dir, "--driver", driver, "--journey", "many")
	peer := &contender{
		name: fmt.Sprintf("%d x %s", calls, callName),
		argv: slices.Concat([]string{b.self, "_repeat", "1", strconv.Itoa(calls)}, call, []string{"/bin/echo", "word"}),
	}
	if err := b.compare("drivers: /bin/echo on "+driver, one, many, peer); err != nil {
		return err
	}
	perStep := (many.medianSeconds() - one.medianSeconds()) / float64(steps)
	perCall := peer.medianSeconds() / float64(calls)
	printFigure("one more step", 1000*perStep, "ms", "")
	printFigure("one more step, as a share of one "+callName, 100*perStep/perCall, "%", "at most 20")
	return nil
}
