package keys

import "testing"

func TestMatchesAnything(t *testing.T) {
	for _, pattern := range []string{``, `.*`, `a|`, `(a|b*)`, `^`, `\s*$`, `a{0,3}`, `(?m)^.*$`, `(?s)^.*$`, `(x?)+`} {
		if !MatchesAnything(pattern) {
			t.Errorf("%q matches in any text", pattern)
		}
	}
	for _, pattern := range []string{`.`, `.+`, `^$`, `^\s*$`, `^.*$`, `(?m)^$`, `\b`, `a*b`, `^[^a]*$`, `(`} {
		if MatchesAnything(pattern) {
			t.Errorf("%q can fail", pattern)
		}
	}
}
