package row

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
)

// keptFile is a box's files, with one of them as an earlier step left it.
type keptFile struct {
	box.Files
	path    string
	info    box.Info
	found   bool
	content bytes.Buffer
	err     error // why it could not be kept
}

// keepFiles reads the files that assertions will ask about, as a step has just left them.
func (f *callFrame) keepFiles(ctx context.Context, run *StepRun) {
	for _, a := range run.Step.FileChecks {
		if run.kept == nil {
			run.kept = map[*catalogue.Assertion]*keptFile{}
		}
		kept := new(keptFile)
		if err := f.keepFile(ctx, a, kept); err != nil {
			kept.err = fmt.Errorf("reading the file after step %q: %w", run.Step.ID, err)
		}
		run.kept[a] = kept
	}
}

func (f *callFrame) keepFile(ctx context.Context, a *catalogue.Assertion, kept *keptFile) error {
	b, _, err := f.boxFor(ctx, a.On)
	if err != nil {
		return err
	}
	kept.Files = b.Files(ctx)
	kept.path, err = f.resolver(ctx, b).Placeholders().Text(a.Check.(assertions.FileReader).ReadsFile())
	if err != nil {
		return err
	}
	kept.info, kept.found, err = kept.Files.Stat(kept.path)
	if err != nil || !kept.found {
		return err
	}
	if kept.info.Dir {
		return fmt.Errorf("%s is a folder, which is not kept: copy it in a step, and check the copy", kept.path)
	}
	if kept.info.Size > result.TextLimit {
		return fmt.Errorf("%s is over the %d MiB that are kept: copy it in a step, and check the copy", kept.path, result.TextLimit>>20)
	}
	return kept.Files.Read(kept.path, &kept.content)
}

func (k *keptFile) Stat(path string) (box.Info, bool, error) {
	if path != k.path {
		return box.Info{}, false, fmt.Errorf("the path was %s when its step ran, and is %s now", k.path, path)
	}
	return k.info, k.found, nil
}

func (k *keptFile) Read(_ string, w io.Writer) error {
	_, err := w.Write(k.content.Bytes())
	return err
}
