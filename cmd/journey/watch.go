package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

func watch(*app, *cobra.Command, *runFlags, engine.Selection) error {
	return errors.New("--watch is not available")
}
