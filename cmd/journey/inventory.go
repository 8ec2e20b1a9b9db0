package main

import (
	"errors"

	"github.com/spf13/cobra"
)

type inventoryFlags struct{ strict, json bool }

func runInventory(*app, *cobra.Command, *sessionFlags, inventoryFlags) error {
	return errors.New("the inventory is not available")
}
