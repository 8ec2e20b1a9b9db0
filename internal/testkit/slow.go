//go:build slow

package testkit

const slow = true
