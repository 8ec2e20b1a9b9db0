// Package secrets finds and masks secret values in text.
//
// Add each value to a [Set]. It is then found as it is, in base64, and in the
// escapes of URLs, JSON and shell quoting, also where a line break interrupts it.
// Each match is replaced by [Hidden].
//
// Use [Set.Mask] for a complete text, [Set.MaskOutput] for output that may break off
// inside a secret, [Set.Writer] for a stream, [Set.MaskValue] for structured data, and
// [Set.MaskCast] for a terminal recording. [Set.Find] only searches.
package secrets

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/journey/journey/internal/lang/values"
)

// Hidden is the text that replaces a secret.
const Hidden = "***"

// Set is the secrets of a run. It is safe for concurrent use, and a nil one is empty.
type Set struct {
	adding sync.Mutex // serializes Add
	index  atomic.Pointer[index]
}

// index is a Set at one moment. It is never changed, so masking takes no lock.
type index struct {
	values  map[string]string
	byFirst [256][]*pattern // by the bytes that a match can start with
	longest int             // see Set.Longest
}

// NewSet returns an empty set.
func NewSet() *Set { return &Set{} }

// FromValues rebuilds a set from the result of its Values method.
func FromValues(named map[string]string) *Set {
	s := NewSet()
	s.AddAll(named)
	return s
}

// AddAll adds the result of another set's Values method.
func (s *Set) AddAll(named map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(named)) {
		name, _, _ := strings.Cut(key, "#")
		s.Add(name, named[key])
	}
}

// Clone returns a set that starts with the same secrets, and then grows by itself.
func (s *Set) Clone() *Set {
	clone := NewSet()
	clone.index.Store(s.current())
	return clone
}

func (s *Set) current() *index {
	if s == nil {
		return nil
	}
	return s.index.Load()
}

// Add makes value a secret from now on, beside any earlier one of that name. A blank value hides nothing.
func (s *Set) Add(name, value string) {
	if s == nil || strings.TrimSpace(value) == "" {
		return
	}
	s.adding.Lock()
	defer s.adding.Unlock()
	next := index{values: map[string]string{}}
	if old := s.current(); old != nil {
		if slices.Contains(slices.Collect(maps.Values(old.values)), value) {
			return
		}
		next = *old
		next.values = maps.Clone(old.values)
	}
	key := name
	if _, taken := next.values[key]; taken {
		key += "#" + strconv.Itoa(len(next.values))
	}
	next.values[key] = value
	for _, p := range patternsOf(name, value) {
		next.longest = max(next.longest, p.longest())
		for _, spelling := range p.chars[0] {
			list := next.byFirst[spelling[0]]
			if !slices.Contains(list, p) {
				// Clip makes append copy the list, which the old index still uses.
				next.byFirst[spelling[0]] = append(slices.Clip(list), p)
			}
		}
	}
	s.index.Store(&next)
}

// Empty reports whether the set has no secrets.
func (s *Set) Empty() bool { return s.current() == nil }

// Values returns the secrets by name, to carry them to a worker. A name's later values are under "name#n".
func (s *Set) Values() map[string]string {
	if x := s.current(); x != nil {
		return maps.Clone(x.values)
	}
	return nil
}

// Longest returns a length that no encoded secret exceeds. Text that is masked this far
// past a cut, and then cut, shows no part of one.
func (s *Set) Longest() int {
	if x := s.current(); x != nil {
		return x.longest
	}
	return 0
}

// Mask returns text with every secret hidden.
func (s *Set) Mask(text string) string {
	if s.Empty() {
		return text
	}
	m := masker{set: s}
	return string(m.feed([]byte(text), true))
}

// MaskOutput is Mask for what a program has printed so far. If the last line
// breaks off inside a secret, it hides that part too. This happens when the program still runs or was killed.
func (s *Set) MaskOutput(text string) string {
	if s.Empty() {
		return text
	}
	m := masker{set: s, maskCutOff: true}
	return string(m.feed([]byte(text), true))
}

// MaskLine is MaskOutput for a line that is shown apart from its neighbours. It also hides each line of a secret that has several.
func (s *Set) MaskLine(text string) string {
	const minPart = 4 // a shorter line is hidden only where it stands alone
	text = s.MaskOutput(text)
	if s.Empty() {
		return text
	}
	var parts []string
	for _, value := range s.current().values {
		if value = strings.TrimSpace(value); strings.Contains(value, "\n") {
			parts = slices.AppendSeq(parts, strings.Lines(value))
		}
	}
	// The longest go first, since one may hold another.
	slices.SortFunc(parts, func(a, b string) int { return len(b) - len(a) })
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if len(part) >= minPart || part != "" && part == strings.TrimSpace(text) {
			text = strings.ReplaceAll(text, part, Hidden)
		}
	}
	return text
}

// MaskValue returns a copy of a value with every secret hidden: in texts, keys and numbers.
func (s *Set) MaskValue(value any) any {
	if s.Empty() {
		return value
	}
	normal, err := values.Normalize(value)
	if err != nil {
		return Hidden // what cannot be searched is not shown
	}
	switch v := normal.(type) {
	case string:
		return s.Mask(v)
	case []any:
		list := make([]any, len(v))
		for i, member := range v {
			list[i] = s.MaskValue(member)
		}
		return list
	case map[string]any:
		table := make(map[string]any, len(v))
		for key, member := range v {
			table[s.Mask(key)] = s.MaskValue(member)
		}
		return table
	}
	if text := values.JSON(normal); s.Mask(text) != text {
		return s.Mask(text)
	}
	return value
}

// Find reads r until it finds a secret, and returns that secret's name.
func (s *Set) Find(r io.Reader) (name string, found bool, err error) {
	if s.Empty() {
		return "", false, nil
	}
	m := masker{set: s}
	chunk := make([]byte, 32<<10)
	for {
		n, err := r.Read(chunk)
		m.feed(chunk[:n], err != nil)
		if m.lastMatch != nil {
			return m.lastMatch.name, true, nil
		}
		if errors.Is(err, io.EOF) {
			return "", false, nil
		}
		if err != nil {
			return "", false, err
		}
	}
}
