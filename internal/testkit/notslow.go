//go:build !slow

package testkit

const slow = false
