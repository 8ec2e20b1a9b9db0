package engine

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

const boxVersion = 1

// Box is the record of a box that outlives its command: a person's, or one that a run kept.
type Box struct {
	Version    int       `json:"version"`
	ID         string    `json:"box_id"`
	Name       string    `json:"name,omitempty"`
	Driver     string    `json:"driver"`
	Root       string    `json:"box_root"`
	Project    string    `json:"project"`
	Created    time.Time `json:"created"`
	Checkpoint string    `json:"checkpoint,omitempty"` // or the named snapshot that it was forked from
	Source     string    `json:"source,omitempty"`     // artifact or synthetic
	Run        string    `json:"run,omitempty"`        // the run that kept it; a person's has none
	Row        string    `json:"row,omitempty"`
	Runs       []string  `json:"runs,omitempty"` // the last runs that used it

	Guest     json.RawMessage   `json:"guest,omitempty"`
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

func (b *Box) lock() string { return "box " + b.ID }

func (b *Box) vacancy() vacancy {
	if b.Run != "" {
		return boxKept
	}
	return boxUp
}

func (s *Session) recordPath(id string) string { return s.stateDir("boxes", id+".json") }

func (s *Session) store(b *Box) error {
	b.Version = boxVersion
	data, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(s.stateDir("boxes"), s.recordPath(b.ID), data)
}

func (s *Session) forget(b *Box) error {
	return errors.Join(os.RemoveAll(s.commandLog(b)), os.RemoveAll(s.recordPath(b.ID)))
}

// boxRecords gives the records that can be read, oldest first, and an error for those that cannot.
func (s *Session) boxRecords() (boxes []*Box, err error) {
	entries, _ := os.ReadDir(s.stateDir("boxes")) // none before the first box is kept
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord {
			continue
		}
		b, failure := readRecord(s.recordPath(id))
		if failure == nil && b.ID != id {
			failure = errors.New("it is the record of another box")
		}
		if failure == nil {
			boxes = append(boxes, b)
		} else if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.recordPath(id), failure))
		}
	}
	slices.SortFunc(boxes, func(a, b *Box) int { return a.Created.Compare(b.Created) })
	return boxes, err
}

func readRecord(path string) (*Box, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var b Box
	if err := json.Unmarshal(data, &b); err != nil {
		return nil, err
	}
	if b.Version != boxVersion {
		return nil, fmt.Errorf("it has format version %d, and this journey reads %d: upgrade journey", b.Version, boxVersion)
	}
	return &b, nil
}

// currentBox gives the last box that a person brought up without a name, or nil.
func currentBox(boxes []*Box) *Box {
	for _, b := range slices.Backward(boxes) {
		if b.Name == "" && b.Run == "" && b.Row == "" {
			return b
		}
	}
	return nil
}

// checkName refuses a name that could be taken for a path or a flag.
func checkName(what, name string) error {
	odd := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", r)
	}
	if !filepath.IsLocal(name) || len(name) > 100 || strings.ContainsFunc(name, odd) || name[0] == '.' || name[0] == '-' {
		return fmt.Errorf("%q cannot be the name of a %s: use letters, digits, dots, dashes and underscores", name, what)
	}
	return nil
}

// FindBox gives a box by its id or its name, or with neither the current box.
func (s *Session) FindBox(idOrName string) (*Box, error) {
	boxes, unreadable := s.boxRecords()
	if idOrName == "" {
		if b := currentBox(boxes); b != nil {
			return b, nil
		}
		return nil, errors.Join(errors.New("there is no current box: bring one up with `journey up`, or name one with --box"), unreadable)
	}
	if err := checkName("box", idOrName); err != nil {
		return nil, err
	}
	var known []string
	for _, b := range boxes {
		if b.ID == idOrName || b.Name == idOrName {
			return b, nil
		}
		known = append(known, b.ID, b.Name)
	}
	return nil, errors.Join(fmt.Errorf("there is no box %q%s: `journey list` shows the boxes", idOrName, suggest.Hint(idOrName, known)), unreadable)
}
