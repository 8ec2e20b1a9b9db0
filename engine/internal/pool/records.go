package pool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/suggest"
)

const recordVersion = 1

// Record describes a box that outlives its command: one that a person brought up, or that a run kept.
// It is public as engine.Box, so what only the engine needs of it is functions and not methods.
type Record struct {
	Version    int       `json:"version"`
	ID         string    `json:"box_id"`
	Name       string    `json:"name,omitempty"`
	Driver     string    `json:"driver"`
	Root       string    `json:"box_root"`
	Project    string    `json:"project"`
	Created    time.Time `json:"created"`
	Checkpoint string    `json:"checkpoint,omitempty"` // or the named snapshot that it was forked from
	Source     string    `json:"source,omitempty"`     // artifact or synthetic
	Run        string    `json:"run,omitempty"`        // the run that kept it; empty for a person's box
	Row        string    `json:"row,omitempty"`
	Runs       []string  `json:"runs,omitempty"` // the last runs that used it

	Guest     json.RawMessage   `json:"guest,omitempty"`
	Network   string            `json:"network,omitempty"` // the network key of the journey whose sandbox it was
	Stage     string            `json:"stage,omitempty"`
	HostStage string            `json:"host_stage,omitempty"`
	RepoRoot  string            `json:"repo_root,omitempty"`
	Product   []string          `json:"product,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	Vars      savedVars         `json:"vars,omitempty"`
}

// savedVars keeps integers exact through JSON.
type savedVars map[string]any

func (v *savedVars) UnmarshalJSON(data []byte) error {
	value, err := result.ParseJSON(string(data))
	*v, _ = value.(map[string]any)
	return err
}

// LockName returns the name of the lock that is held while a box is in use.
func LockName(r *Record) string { return "box " + r.ID }

// RetentionOf returns how long a recorded box stays.
func RetentionOf(r *Record) Retention {
	if r.Run != "" {
		return KeepWithRun
	}
	return KeepUntilDown
}

// Records is a folder with one JSON file for each Record.
type Records struct{ Dir string }

// Path returns the file of a box's record.
func (rs Records) Path(id string) string { return filepath.Join(rs.Dir, id+".json") }

// LogPath returns the file that lists the commands that were run in a box.
func (rs Records) LogPath(id string) string { return filepath.Join(rs.Dir, id+".log") }

// Store writes a record.
func (rs Records) Store(r *Record) error {
	r.Version = recordVersion
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(rs.Dir, rs.Path(r.ID), data)
}

// Forget removes a record and its log.
func (rs Records) Forget(r *Record) error {
	return errors.Join(os.RemoveAll(rs.LogPath(r.ID)), os.RemoveAll(rs.Path(r.ID)))
}

// All returns the records that can be read, oldest first, and an error for those that cannot.
func (rs Records) All() ([]*Record, error) {
	var all []*Record
	var errs []error
	entries, _ := os.ReadDir(rs.Dir) // the folder is made when the first box is kept
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord {
			continue
		}
		r, err := rs.read(id)
		if err == nil {
			all = append(all, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, fmt.Errorf("%s: %w", rs.Path(id), err))
		}
	}
	slices.SortFunc(all, func(a, b *Record) int { return a.Created.Compare(b.Created) })
	return all, errors.Join(errs...)
}

func (rs Records) read(id string) (*Record, error) {
	data, err := os.ReadFile(rs.Path(id))
	if err != nil {
		return nil, err
	}
	var r Record
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, err
	}
	if r.Version != recordVersion {
		return nil, fmt.Errorf("it has format version %d, and this journey reads %d: upgrade journey", r.Version, recordVersion)
	}
	if r.ID != id {
		return nil, errors.New("it is the record of another box")
	}
	return &r, nil
}

// Current returns the last box that a person brought up without a name, or nil.
func Current(all []*Record) *Record {
	for _, r := range slices.Backward(all) {
		if r.Name == "" && r.Run == "" && r.Row == "" {
			return r
		}
	}
	return nil
}

// Find returns the box with that id or name. For the empty string it returns the current box.
func (rs Records) Find(idOrName string) (*Record, error) {
	all, unreadable := rs.All()
	if idOrName == "" {
		if r := Current(all); r != nil {
			return r, nil
		}
		return nil, errors.Join(errors.New("there is no current box: bring one up with `journey up`, or name one with --box"), unreadable)
	}
	if err := CheckName("box", idOrName); err != nil {
		return nil, err
	}
	var known []string
	for _, r := range all {
		if r.ID == idOrName || r.Name == idOrName {
			return r, nil
		}
		known = append(known, r.ID, r.Name)
	}
	return nil, errors.Join(fmt.Errorf("there is no box %q%s: `journey list` shows the boxes", idOrName, suggest.Hint(idOrName, known)), unreadable)
}

// CheckName refuses a name for a box or a snapshot that could be taken for a path or a flag.
func CheckName(what, name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || len(name) > 100 || strings.Trim(name, allowed) != "" || name[0] == '.' || name[0] == '-' {
		return fmt.Errorf("%q cannot be the name of a %s: use letters, digits, dots, dashes and underscores", name, what)
	}
	return nil
}
