package changed

import (
	"os"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/paths"
)

// checkpointKeys are the keys of a checkpoint's file that decide whether preconditions choose it.
type checkpointKeys struct {
	Provides map[string]any
	Parent   string `toml:"composed_from"`
}

// checkpointChange is a change to a checkpoint's file. A journey that used the checkpoint
// before may now use another one, so the file is no longer among its dependencies.
type checkpointChange struct {
	change
	before, after checkpointKeys
}

func readCheckpointChange(c change) checkpointChange {
	cc := checkpointChange{change: c}
	if c.kind == modified && c.oldContent != nil {
		// A file that cannot be read provides nothing.
		text, _ := c.oldContent()
		_, _ = toml.Decode(text, &cc.before)
		_, _ = toml.DecodeFile(c.path, &cc.after)
	}
	return cc
}

// mayChangeChoice reports whether a journey's preconditions may have chosen other checkpoints before the change.
func (c checkpointChange) mayChangeChoice(j *catalogue.Journey) bool {
	choosesByPreconditions := len(j.Preconditions) > 0 && j.Seed == "" && len(j.FromCheckpoints) == 0
	if !choosesByPreconditions {
		return false
	}
	if c.kind == deleted || c.before.Parent != c.after.Parent {
		return true
	}
	return slices.ContainsFunc(j.Asks(), func(ask catalogue.Ask) bool {
		return ask.Unmet(c.before.Provides) != ask.Unmet(c.after.Provides)
	})
}

// readCheckpointFiles returns the text of each checkpoint's file, by its real path.
func readCheckpointFiles(cat *catalogue.Catalogue) map[string]string {
	texts := map[string]string{}
	for _, cp := range cat.Checkpoints {
		path := realPath(paths.Resolve(cat.Root, cp.Path))
		text, _ := os.ReadFile(path) // a file that cannot be read provides nothing
		texts[path] = string(text)
	}
	return texts
}
