package outside

import (
	"testing"

	"github.com/journey/journey/engine/journeytest"
)

func TestMain(m *testing.M) { journeytest.Main(m) }

func TestJourneys(t *testing.T) { journeytest.Run(t, ".") }
