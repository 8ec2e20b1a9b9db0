package render

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/kinds/emulator"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

const (
	// maxRecordingBytes limits one recording that a page plays, and maxRecordingsBytes all of them together.
	maxRecordingBytes  = 4 << 20
	maxRecordingsBytes = 32 << 20
	// maxFrames is about the most screens that are kept of one recording.
	maxFrames = 500
)

// A recording is emulated here, so that the page needs no emulator, and shows what the checks saw.
type (
	recordingView struct {
		Name    string      `json:"name"`
		Frames  []frameView `json:"frames,omitempty"`
		Missing string      `json:"missing,omitempty"` // why there are no frames
	}
	frameView struct {
		Seconds float64              `json:"seconds"`
		Height  int                  `json:"height"`
		Changed map[int]picture.Text `json:"changed"` // the rows that differ from the frame before
	}
)

func (v *viewBuilder) recordings(row *report.Row) (views []recordingView) {
	for _, name := range evidenceFiles(row) {
		if filepath.Ext(name) != ".cast" {
			continue
		}
		frames, err := v.readRecording(row.Dir, name)
		view := recordingView{Name: escape.Line(name), Frames: frames}
		if err != nil {
			view.Frames, view.Missing = nil, escape.Line(err.Error())
		}
		views = append(views, view)
	}
	return views
}

func (v *viewBuilder) readRecording(dir, name string) (frames []frameView, err error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, errors.New("it is not in the run's folder")
	}
	defer file.Close()
	cast, err := io.ReadAll(io.LimitReader(file, maxRecordingBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(cast) > maxRecordingBytes:
		return nil, errors.New("it is over 4 MiB: play the file with asciinema")
	case v.recordingBytes > maxRecordingsBytes:
		return nil, errors.New("the page holds 32 MiB of recordings already")
	}
	var before []picture.Row
	err = emulator.Replay(cast, maxFrames, func(seconds float64, screen *picture.Picture) {
		frame := frameView{Seconds: seconds, Height: len(screen.Rows), Changed: map[int]picture.Text{}}
		for y, row := range screen.Rows {
			var old picture.Text
			if y < len(before) {
				old = before[y].Text
			}
			if !slices.Equal(old, row.Text) {
				frame.Changed[y] = escapeStyled(row.Text)
				const bytesPerSpan = 40
				v.recordingBytes += len(row.Text.String()) + bytesPerSpan*len(row.Text)
			}
		}
		if len(frame.Changed) > 0 || len(screen.Rows) != len(before) {
			frames = append(frames, frame)
		}
		before = screen.Rows
	})
	if err == nil && len(frames) == 0 {
		err = errors.New("the program drew nothing")
	}
	return frames, err
}
