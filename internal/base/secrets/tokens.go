package secrets

import "strings"

// Tokenize returns text with each secret replaced by a token that says which one it was:
// {secret.NAME} for the value itself, and {secret.NAME:altered} for an encoding or a part of it.
// It replaces all that MaskOutput hides, but its result can still be compared.
// The text between the secrets goes through escape.
func (s *Set) Tokenize(text string, escape func(string) string) string {
	index := s.current()
	if index == nil {
		return escape(text)
	}
	verbatim := map[string]bool{}
	for _, value := range index.values {
		verbatim[strings.TrimSpace(value)] = true
	}
	var out strings.Builder
	data := []byte(text)
	done := 0 // text[:done] has been copied or replaced
	for at := range data {
		name, length := index.longestAt(data[at:])
		end := at + length
		if length == 0 || end <= done {
			continue
		}
		if at < done || !verbatim[text[at:end]] {
			name += ":altered"
		}
		out.WriteString(escape(text[done:max(done, at)]))
		out.WriteString("{secret." + name + "}")
		done = end
	}
	out.WriteString(escape(text[done:]))
	return out.String()
}

// longestAt returns the name and the length of the longest secret with which the rest of an output starts.
func (x *index) longestAt(rest []byte) (name string, longest int) {
	output := masker{maskCutOff: true}
	for _, p := range x.byFirst[rest[0]] {
		if len(rest) > 1 && !p.canBeSecond[rest[1]] {
			continue
		}
		length, needMore := p.match(rest)
		if needMore && output.hidesCutOff(rest) {
			length = len(rest)
		}
		if length > longest {
			name, longest = p.name, length
		}
	}
	return name, longest
}
