package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/testkit/guests"
)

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
	id = strings.TrimSpace(id)
	defer func() {
		_, removeErr := guests.Docker("rm", "--force", id)
		err = errors.Join(err, removeErr)
	}()
	return b.remoteSteps("docker", fmt.Sprintf("[drivers.docker]\nimage = %q\n", image.Name), "docker exec", []string{"docker", "exec", id})
}

func benchSSH(b *bench) (err error) {
	server, err := guests.StartSSHD()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	return b.remoteSteps("ssh", server.Config(), "ssh call", slices.Concat([]string{"ssh"}, server.Options, []string{server.Target}))
}

// remoteSteps takes a step's cost from the difference between a long journey and one of a single step.
func (b *bench) remoteSteps(driver, config, callName string, call []string) error {
	const step = "[[steps]]\ntype = 'shell'\nargv = ['/bin/echo', 'word']\nexpect = 'stdout == \"word\\n\"'\n"
	steps, calls := b.size(500, 3), b.size(10, 1)
	dir, err := b.write(map[string]string{
		"journey.toml": config, "e2e/journeys/one.toml": step, "e2e/journeys/many.toml": strings.Repeat(step, 1+steps),
	})
	if err != nil {
		return err
	}
	one := b.matrix("a journey of 1 step", dir, "--driver", driver, "--journey", "one")
	many := b.matrix(fmt.Sprintf("a journey of %d steps", 1+steps), dir, "--driver", driver, "--journey", "many")
	peer := &contender{name: fmt.Sprintf("%d x %s", calls, callName), argv: slices.Concat([]string{b.self, "_each", "1", strconv.Itoa(calls)}, call, []string{"/bin/echo", "word"})}
	if err := b.race("drivers: /bin/echo on "+driver, one, many, peer); err != nil {
		return err
	}
	perStep := (many.seconds() - one.seconds()) / float64(steps)
	figure("one more step", 1000*perStep, "ms", "")
	figure("one more step, as a share of one "+callName, 100*perStep/(peer.seconds()/float64(calls)), "%", "at most 20")
	return nil
}
