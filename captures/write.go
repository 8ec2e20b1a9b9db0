package captures

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/snapshots"
)

var listOp = worker.InBox("capture.list", func(ctx context.Context, b *box.Box, _ worker.None) (paths []string, err error) {
	err = walk(ctx, b.Root, func(rel string, d fs.DirEntry) (bool, error) {
		paths = append(paths, rel)
		return d.Name() != ".git", nil
	})
	return paths, err
})

// NoteBase remembers what w's open box holds, so that the capture can say what was deleted since.
func (d *Draft) NoteBase(ctx context.Context, w *worker.Client) (err error) {
	d.base, err = listOp.Call(ctx, w, worker.None{})
	return err
}

var loginsOp = worker.InBox("capture.logins", func(ctx context.Context, b *box.Box, _ worker.None) (fingerprints, error) {
	logins := fingerprints{}
	return logins, logins.add(ctx, b.Root, b.Sensitive())
})

// NoteLogins remembers the digests of the box's sensitive files, so that a copy
// of one stays out even when the program has renewed the original.
func (d *Draft) NoteLogins(ctx context.Context, w *worker.Client) (err error) {
	d.logins, err = loginsOp.Call(ctx, w, worker.None{})
	return err
}

type packRequest struct {
	Exclude, Expected, Base []string
	Logins                  fingerprints
	Secrets                 map[string]string
}

type packed struct{ Clears, Withheld, Warnings []string }

var packOp = worker.Op[packRequest, packed]{Name: "capture.pack", Serve: servePack}

func servePack(ctx context.Context, s *worker.Server, req packRequest, stream worker.Stream) (p packed, err error) {
	b, logins := s.Box, fingerprints{}
	maps.Copy(logins, req.Logins)
	chosen, err := choose(ctx, b, req.Exclude, logins)
	if err != nil {
		return p, err
	}
	for _, rel := range req.Expected {
		if chosen.leavesOut(rel) {
			return p, fmt.Errorf("%s is among expected_paths, but is kept out of the capture by exclude or as a login", rel)
		}
	}
	// Leaving a credential file out is no use while git has a copy of it.
	if err := logins.add(ctx, b.Root, chosen.withheld); err != nil {
		return p, err
	}
	if err := chosen.screen(ctx, b, secrets.FromValues(req.Secrets), logins); err != nil {
		return p, err
	}
	p = packed{Clears: chosen.clears(b.Root, req.Base), Withheld: chosen.withheld}
	if p.Warnings, err = snapshots.Warnings(ctx, snapshots.Roots{Box: b.Root, Stage: b.Stage, Repo: b.RepoRoot}, chosen.skip); err != nil {
		return p, err
	}
	archive := gzip.NewWriter(stream)
	if err := snapshots.WriteTar(ctx, archive, b.Root, chosen.skip); err != nil {
		return p, err
	}
	return p, archive.Close()
}

// Draft is a capture to write.
type Draft struct {
	// Metadata says how it was made. Write fills in the time, the origin and what concerns the archive.
	Metadata
	// Exclude are globs under the box's root to leave out.
	Exclude []string
	// Expected are paths under that root which must not be left out.
	Expected []string
	// Secrets stop the write when a file holds one.
	Secrets *secrets.Set

	base   []string
	logins fingerprints
}

// Write captures w's open box, whose processes must have ended, into dir. It replaces the
// capture there whole or not at all. The warnings name files that a restore cannot rewrite.
func (d *Draft) Write(ctx context.Context, w *worker.Client, dir string) (warnings []string, err error) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	staging, release, err := stage(dir)
	if err != nil {
		return nil, err
	}
	defer release()
	var p packed
	hash := sha256.New()
	err = writeSynced(filepath.Join(staging, archiveName), func(file io.Writer) (err error) {
		p, err = packOp.Stream(ctx, w, packRequest{d.Exclude, d.Expected, d.base, d.logins, d.Secrets.Values()}, nil, io.MultiWriter(file, hash))
		return err
	})
	if err != nil {
		return nil, err
	}
	d.FormatVersion, d.CapturedAt = formatVersion, time.Now().UTC().Truncate(time.Second)
	d.OriginRoot, d.OriginStage, d.OriginRepoRoot = w.Box.Root, w.Box.Stage, w.Box.RepoRoot
	d.ArchiveSHA256, d.Clears, d.Withheld = hex.EncodeToString(hash.Sum(nil)), p.Clears, p.Withheld
	err = writeSynced(filepath.Join(staging, metadataName), func(file io.Writer) error {
		text, err := json.MarshalIndent(d.Metadata, "", "  ")
		if err == nil {
			_, err = fmt.Fprintln(file, d.Secrets.Mask(string(text)))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p.Warnings, publish(staging, dir)
}
