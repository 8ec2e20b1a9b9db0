package row

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// modelKind is a kind that holds a conversation for the rest of the row, and may replay or record it as a cassette.
// Cassettes are read and written here, because a box may be on another machine.
type modelKind interface {
	CassetteFile() (file string, canRecord bool, err error)
	InsertCassette(text []byte, records bool, volatile map[string]string)
}

// modelRun is a step of a modelKind, and what it had heard when the row ended.
type modelRun struct {
	step    *StepRun
	records string // the cassette that it records, if any

	conversation []map[string]any
	cassette     string
}

// prepareModel gives a step its cassette, and notes the step for collectModels. It ignores the kinds that are no model.
func (f *callFrame) prepareModel(ctx context.Context, run *StepRun, kind steps.Kind) error {
	model, isModel := kind.(modelKind)
	if !isModel {
		return nil
	}
	e := f.exec
	file, canRecord, err := model.CassetteFile()
	if err != nil {
		return err
	}
	noted := &modelRun{step: run}
	var text []byte
	switch {
	case canRecord && e.recorder != nil:
		noted.records = file
		err = e.recorder.claim(file, e.label)
	case file != "":
		text, err = readCassette(e.cat, file, canRecord)
	}
	if err != nil {
		return err
	}
	model.InsertCassette(text, noted.records != "", f.resolver(ctx, run.box).Volatile())
	isSame := func(other *modelRun) bool { return other.step.box == run.box && other.step.Step.ID == run.Step.ID }
	if i := slices.IndexFunc(e.models, isSame); i < 0 {
		e.models = append(e.models, noted)
	} else if run.Sensitive() {
		e.models[i].step = run
	}
	return nil
}

// recordsCassette reports whether a model of the row has passed its requests on to an upstream.
func (e *Execution) recordsCassette() bool {
	return slices.ContainsFunc(e.models, func(m *modelRun) bool { return m.records != "" })
}

// collectModels fetches the conversations while the boxes are open, and the new cassettes of a row that has passed so far.
func (e *Execution) collectModels(ctx context.Context, v *verdict) {
	for _, m := range e.models {
		b, id := m.step.box, m.step.Step.ID
		if !m.step.Sensitive() && !b.Lost() {
			m.conversation, _ = b.Records(ctx, "conversation", id) // The verdict stands without it.
		}
		if m.records == "" || v.status != Passed {
			continue
		}
		recorded, err := b.Records(ctx, "cassette", id)
		if err != nil {
			v.add(Failed, err.Error())
			continue
		}
		m.cassette, _ = recorded[0]["text"].(string)
	}
}

// saveCassettes writes what a row has recorded, if it passed.
func (e *Execution) saveCassettes(v *verdict) {
	var err error
	for _, m := range e.models {
		switch {
		case m.records == "":
		case v.knownFailure:
			v.notices = append(v.notices, fmt.Sprintf("%s was not written, since the row is declared to fail", m.records))
		case v.status == Passed:
			// The worker has masked the secrets that it knew of, but a later step may have saved more.
			err = errors.Join(err, e.recorder.write(m.records, e.mask(m.cassette)))
		default:
			v.notices = append(v.notices, fmt.Sprintf("%s was not written, since the row did not pass", m.records))
		}
	}
	if err != nil {
		v.add(Errored, err.Error())
	}
}

// reportConversations returns the conversations, masked and with each long text shortened.
func (e *Execution) reportConversations() []report.Conversation {
	var all []report.Conversation
	for _, m := range e.models {
		conversation := report.Conversation{Step: m.step.Step.ID}
		for _, entry := range m.conversation {
			speaker, _ := entry["speaker"].(string)
			text, _ := entry["text"].(string)
			conversation.Messages = append(conversation.Messages, report.Message{Speaker: speaker, Text: values.Shorten(e.maskForReport(text))})
		}
		if conversation.Messages != nil {
			all = append(all, conversation)
		}
	}
	return all
}
