package captures

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/worker"
)

// Draft is a capture that is being recorded. Call NoteBase and NoteLogins before the
// program runs in the box, and Write after it has ended.
type Draft struct {
	// Metadata says how the capture was made. Write fills in the time, the origin and the fields about the archive.
	Metadata
	// Exclude are globs for the paths to leave out, relative to the box's root.
	Exclude []string
	// Expected are paths that must not be left out, relative to the box's root.
	Expected []string
	// Secrets make Write fail if a captured file holds one.
	Secrets *secrets.Set

	base        []string     // from NoteBase
	credentials fingerprints // from NoteLogins
}

// NoteBase remembers what w's open box holds, so that the capture can record what is deleted afterwards.
func (d *Draft) NoteBase(ctx context.Context, w *worker.Client) (err error) {
	d.base, err = listOp.Call(ctx, w, worker.None{})
	return err
}

// NoteLogins remembers the content of the box's sensitive files, so that a copy
// of one is left out even if the program has changed the original since.
func (d *Draft) NoteLogins(ctx context.Context, w *worker.Client) (err error) {
	d.credentials, err = fingerprintOp.Call(ctx, w, worker.None{})
	return err
}

// Write captures w's open box, whose processes must have ended, into dir. It replaces the
// capture there whole or not at all. The warnings name files that a restore cannot rewrite.
func (d *Draft) Write(ctx context.Context, w *worker.Client, dir string) (warnings []string, err error) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	staging, release, err := makeStagingDir(dir)
	if err != nil {
		return nil, err
	}
	defer release()

	request := packRequest{
		Exclude:  d.Exclude,
		Expected: d.Expected,
		Base:     d.base,
		Logins:   d.credentials,
		Secrets:  d.Secrets.Values(),
	}
	var reply packReply
	hash := sha256.New()
	err = writeSynced(filepath.Join(staging, archiveName), func(file io.Writer) (err error) {
		reply, err = packOp.Stream(ctx, w, request, nil, io.MultiWriter(file, hash))
		return err
	})
	if err != nil {
		return nil, err
	}

	d.FormatVersion = formatVersion
	d.CapturedAt = time.Now().UTC().Truncate(time.Second)
	d.OriginRoot = w.Box.Root
	d.OriginStage = w.Box.Stage
	d.OriginRepoRoot = w.Box.RepoRoot
	d.ArchiveSHA256 = hex.EncodeToString(hash.Sum(nil))
	d.Clears = reply.Clears
	d.Withheld = reply.Withheld
	if err := writeSynced(filepath.Join(staging, metadataName), d.writeMetadata); err != nil {
		return nil, err
	}
	return reply.Warnings, publish(staging, dir)
}

// writeMetadata writes the text of metadata.json, with any secrets masked.
func (d *Draft) writeMetadata(file io.Writer) error {
	text, err := json.MarshalIndent(d.Metadata, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, d.Secrets.Mask(string(text)))
	return err
}
