package boxes

import (
	"context"
	"fmt"
	"os"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
)

// Copy is a file or folder, such as a login, to copy into a box as a sensitive copy step would.
type Copy struct {
	Box  string // the id or name of the box that holds it; empty for the host
	From string // an absolute path on the host, or one under the box's project or ~
	To   string // a path under the project or ~
}

// checkSources returns an error if a copy's box, or its file on the host, is missing. It saves making a box in vain.
func checkSources(s *run.Session, copies []Copy) (err error) {
	for _, c := range copies {
		if c.Box != "" {
			_, err = s.Pool.Records.Find(c.Box)
		} else if _, err = os.Stat(c.From); os.IsNotExist(err) {
			err = fmt.Errorf("%s is not there to copy: a file in a box is written BOX:PATH:TO", c.From)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyAll(ctx context.Context, e *row.Execution, copies []Copy, stays bool) error {
	for _, c := range copies {
		if err := e.CopyIn(ctx, c.Box, c.From, c.To, stays); err != nil {
			return fmt.Errorf("copying %s: %w", c.From, err)
		}
	}
	return nil
}
