package captures

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// This file reads the captures that otbox recorded. They have the same two files as ours, but
// their metadata has neither the archive's digest nor the paths of the box that was captured.

const (
	// otboxIdentity is the file in the root of a box that holds its id.
	otboxIdentity = "meta.json"
	// otboxBoxes is what stands between the repository and a box's id in the box's root.
	otboxBoxes = "/.otbox/boxes/"

	// maxSearched is how much of the start of each file is searched for the box's root.
	maxSearched = 1 << 20
	// maxUnpacked is more than a restore accepts.
	maxUnpacked = 8 << 30
	maxPathSize = 4096
)

// FromOtbox reports whether otbox recorded the capture. It then has no ProductDigest,
// and its ScenarioDigest is the SHA-256 of the scenario's file.
func (c *Capture) FromOtbox() bool { return c.fromOtbox }

// readOtboxMetadata reports whether text is otbox's metadata, and if so takes what we name differently.
func (c *Capture) readOtboxMetadata(text []byte) bool {
	var theirs struct {
		Scenario string `json:"scenario_name"`
	}
	if c.FormatVersion != 0 || json.Unmarshal(text, &theirs) != nil || theirs.Scenario == "" {
		return false
	}
	c.fromOtbox = true
	c.Scenario = theirs.Scenario
	c.OriginRoot, c.OriginStage, c.OriginRepoRoot, c.Clears = "", "", "", nil // these have not been validated
	return true
}

// otboxOrigin returns the root of the box in an archive, and the repository that it was in, or "" for both
// if no file names them. The archive states only the box's id, so the repository is the one that its files name most.
func otboxOrigin(ctx context.Context, archive io.Reader) (root, repo string, err error) {
	unpacked, err := gzip.NewReader(archive)
	if err != nil {
		return "", "", err
	}
	limited := io.LimitReader(unpacked, maxUnpacked)
	var identity struct {
		ID string `json:"box_id"`
	}
	mentions := map[string]int{}
	var start bytes.Buffer
	for files := tar.NewReader(limited); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		start.Reset()
		if err == nil {
			_, err = start.ReadFrom(io.LimitReader(files, maxSearched))
		}
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return "", "", err
		}
		countRepos(start.Bytes(), mentions)
		countRepos([]byte(header.Linkname), mentions)
		if path.Clean(header.Name) == otboxIdentity {
			if err := json.Unmarshal(start.Bytes(), &identity); err != nil {
				return "", "", fmt.Errorf("%s: %w", otboxIdentity, err)
			}
		}
	}
	// The checksum at the end is all that shows damage to such an archive.
	if _, err := io.Copy(io.Discard, limited); err != nil || identity.ID == "" || len(mentions) == 0 {
		return "", "", err
	}
	repo = slices.MaxFunc(slices.Sorted(maps.Keys(mentions)), func(a, b string) int { return mentions[a] - mentions[b] })
	return repo + otboxBoxes + identity.ID, repo, nil
}

// countRepos counts the absolute paths in text that otboxBoxes follows.
func countRepos(text []byte, mentions map[string]int) {
	for {
		before, after, found := bytes.Cut(text, []byte(otboxBoxes))
		if !found {
			return
		}
		text = after
		before = before[max(0, len(before)-maxPathSize):]
		before = before[bytes.LastIndexAny(before, "\"'`=:!\t\n\x00")+1:]
		// A space may be in the path, unless a slash follows it.
		before = before[bytes.LastIndex(before, []byte(" /"))+1:]
		if bytes.HasPrefix(before, []byte("/")) {
			mentions[path.Clean(string(before))]++
		}
	}
}
