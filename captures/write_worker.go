package captures

import (
	"context"
	"fmt"
	"io/fs"
	"maps"

	"github.com/klauspost/compress/gzip"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/snapshots"
)

// These are the worker's halves of Draft.NoteBase, Draft.NoteLogins and Draft.Write.
var (
	listOp        = worker.InBox("capture.list", listBox)
	fingerprintOp = worker.InBox("capture.logins", fingerprintSensitive)
	packOp        = worker.Op[packRequest, packReply]{Name: "capture.pack", Serve: servePack}
)

// listBox returns the paths of a box's entries, without what is inside a .git folder.
func listBox(ctx context.Context, b *box.Box, _ worker.None) ([]string, error) {
	var found []string
	err := walkBox(ctx, b.Root, func(rel string, d fs.DirEntry) (bool, error) {
		found = append(found, rel)
		return d.Name() != ".git", nil
	})
	return found, err
}

// fingerprintSensitive returns the fingerprints of the files that were copied into the box as sensitive.
func fingerprintSensitive(ctx context.Context, b *box.Box, _ worker.None) (fingerprints, error) {
	credentials := fingerprints{}
	err := credentials.add(ctx, b.Root, b.Sensitive())
	return credentials, err
}

// packRequest is the part of a Draft that the worker needs.
type packRequest struct {
	Exclude  []string
	Expected []string
	Base     []string          // from NoteBase
	Logins   fingerprints      // from NoteLogins
	Secrets  map[string]string // the declared secrets, by name
}

// packReply holds the two fields of Metadata that only the worker knows, and the warnings for the user.
type packReply struct{ Clears, Withheld, Warnings []string }

// servePack writes the box to the stream as a compressed archive. It writes nothing until every check has passed.
func servePack(ctx context.Context, s *worker.Server, req packRequest, stream worker.Stream) (packReply, error) {
	b := s.Box
	selected, err := selectAndCheck(ctx, b, req)
	if err != nil {
		return packReply{}, err
	}
	roots := snapshots.Roots{Box: b.Root, Stage: b.Stage, Repo: b.RepoRoot}
	warnings, err := snapshots.Warnings(ctx, roots, selected.skip)
	if err != nil {
		return packReply{}, err
	}
	reply := packReply{Clears: selected.clears(b.Root, req.Base), Withheld: selected.withheld, Warnings: warnings}
	archive := gzip.NewWriter(stream)
	if err := snapshots.WriteTar(ctx, archive, b.Root, selected.skip); err != nil {
		return packReply{}, err
	}
	return reply, archive.Close()
}

// selectAndCheck selects the entries to capture, and checks that they include what is expected and no secret.
func selectAndCheck(ctx context.Context, b *box.Box, req packRequest) (*selection, error) {
	credentials := fingerprints{}
	maps.Copy(credentials, req.Logins)
	selected, err := selectEntries(ctx, b, req.Exclude, credentials)
	if err != nil {
		return nil, err
	}
	for _, rel := range req.Expected {
		if selected.omits(rel) {
			return nil, fmt.Errorf("%s is among expected_paths, but is kept out of the capture by exclude or as a login", rel)
		}
	}
	// Leaving a credential file out is no use if git has a copy of it, so the check must know it too.
	if err := credentials.add(ctx, b.Root, selected.withheld); err != nil {
		return nil, err
	}
	if err := selected.checkNoSecrets(ctx, b, secrets.FromValues(req.Secrets), credentials); err != nil {
		return nil, err
	}
	return selected, nil
}
