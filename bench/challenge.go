package main

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/journey/journey/internal/host/box"
)

// benchChallenge measures `journey challenge` against a plain run of the same journeys.
func benchChallenge(b *bench) error {
	dir, err := b.writeFolder(nil)
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(b.root, "examples", "git"))); err != nil {
		return err
	}
	if err := box.RemoveAll(filepath.Join(dir, ".journey")); err != nil {
		return err
	}
	glob := "*"
	if b.quick {
		glob = "undo-*"
	}
	plain := b.journeyMatrix("journey matrix", dir, "--journey", glob)
	challenge := &contender{name: "journey challenge", argv: []string{b.journey, "-C", dir, "challenge", "-j", strconv.Itoa(b.jobs), glob}}
	if err := b.compare("challenge: examples/git", plain, challenge); err != nil {
		return err
	}
	printRatio(challenge, plain, "")
	return nil
}
