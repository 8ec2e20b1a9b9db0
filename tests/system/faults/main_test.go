package faults_test

import (
	"os"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestMain(m *testing.M) {
	os.Exit(testkit.RunSystemTests(m))
}
