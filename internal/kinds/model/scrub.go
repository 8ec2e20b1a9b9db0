package model

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/lang/values"
)

// markStart begins what a cassette has in place of a variable's value, as in {journey:project}.
// A plain placeholder would not do, since the code that a model writes is full of texts like {port}.
const markStart = "{journey:"

var notInName = lazy.Regexp(`[^A-Za-z0-9]`)

// Scrubber takes what differs between runs, and what is secret, out of the texts of a cassette.
type Scrubber struct {
	// Volatile returns the values that differ between runs, by the name of their variable.
	Volatile func() map[string]string
	// Mask hides the row's secrets.
	Mask func(string) string
	// Rules are applied to requests only.
	Rules []Rule

	mu   sync.Mutex
	keys []string // those that requests came with, which the journey may not have called secrets
}

// Rule replaces each match of a pattern.
type Rule struct {
	Pattern *regexp.Regexp
	With    string
}

// learnKeys notes the credentials of a request, to hide them too.
func (s *Scrubber) learnKeys(r *http.Request) {
	const minLength = 8 // A shorter one is a stand-in such as "none", and may be a word of the conversation.
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range []string{token, r.Header.Get("X-Api-Key"), r.Header.Get("Api-Key"), r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")} {
		if len(key) >= minLength && !slices.Contains(s.keys, key) {
			s.keys = append(s.keys, key)
		}
	}
}

// hide returns a text without secrets and keys.
func (s *Scrubber) hide(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range s.keys {
		text = strings.ReplaceAll(text, key, "***")
	}
	return s.Mask(text)
}

// rewriters returns what turns this run's values into marks, and what turns marks into this run's values.
func (s *Scrubber) rewriters() (toMarks, toValues *rewrite.Rewriter) {
	toMarks, toValues = &rewrite.Rewriter{}, &rewrite.Rewriter{}
	toMarks.Text(markStart, markStart+":")
	toValues.Text(markStart+":", markStart)
	volatile := s.Volatile()
	// Agents name the folder of a session after the project's path.
	volatile["dashed_box_root"] = notInName().ReplaceAllString(volatile["box_root"], "-")
	for _, name := range slices.Sorted(maps.Keys(volatile)) {
		value, mark := volatile[name], markStart+name+"}"
		if strings.HasPrefix(value, "/") {
			toMarks.Path(value, mark)
		} else {
			toMarks.Text(value, mark)
		}
		toValues.Text(mark, value)
	}
	// A box's root is unlike any other text, so it is also replaced where no path seems to begin.
	toMarks.Text(volatile["box_root"], markStart+"box_root}")
	return toMarks, toValues
}

// cleaner returns the function that gives a request's text as a cassette keeps it.
func (s *Scrubber) cleaner() func(string) string {
	toMarks, _ := s.rewriters()
	return func(text string) string {
		text = toMarks.String(s.hide(text))
		for _, rule := range s.Rules {
			text = rule.Pattern.ReplaceAllString(text, rule.With)
		}
		return text
	}
}

// isAmong reports whether an outline is one of the earlier ones, but for what a cassette leaves out.
func (s *Scrubber) isAmong(outline []any, earlier [][]any) bool {
	clean := s.cleaner()
	same := func(a, b any) bool {
		return values.Equal(a, b) || values.Equal(mapStrings(a, clean), mapStrings(b, clean))
	}
	return slices.ContainsFunc(earlier, func(other []any) bool { return slices.EqualFunc(outline, other, same) })
}

// describe returns what a cassette keeps of a request.
func (s *Scrubber) describe(req *request) *asked {
	cleanText := s.cleaner()
	clean := func(list []string) []string {
		for i, text := range list {
			list[i] = cleanText(text)
		}
		return list
	}
	return &asked{
		Model:        cleanText(req.model),
		Messages:     len(req.messages),
		HasTools:     len(req.tools) > 0,
		HasSystem:    strings.Join(req.system, "") != "",
		KeepsHistory: req.keepsHistory,
		User:         clean(texts(req.unanswered(), roleUser)),
		ToolResults:  clean(texts(req.unanswered(), roleTool)),
		ResultOf:     req.answeredCalls(),
	}
}

// scrub returns an answer as a cassette keeps it.
func (s *Scrubber) scrub(a Answer) *Answer {
	toMarks, _ := s.rewriters()
	return a.mapTexts(func(text string) string { return toMarks.String(s.hide(text)) })
}

// restore returns an answer of a cassette for this run.
func (s *Scrubber) restore(a Answer) *Answer {
	_, toValues := s.rewriters()
	return a.mapTexts(toValues.String)
}

// mapTexts returns a copy of the answer with change applied to each of its texts.
func (a Answer) mapTexts(change func(string) string) *Answer {
	if a.Say != nil {
		a.Say = new(change(*a.Say))
	}
	a.Think = change(a.Think)
	a.Args = mapStrings(a.Args, change)
	a.Tools = slices.Clone(a.Tools)
	for i, c := range a.Tools {
		a.Tools[i].Args = mapStrings(c.Args, change)
	}
	return &a
}

func mapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		list := make([]any, len(value))
		for i, member := range value {
			list[i] = mapStrings(member, change)
		}
		return list
	case object:
		table := object{}
		for key, member := range value {
			table[change(key)] = mapStrings(member, change)
		}
		return table
	}
	return value
}
