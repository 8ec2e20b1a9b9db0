package scriptcheck

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
)

// This file tells how a command uses the output of another.

// These match a command that may stop before the end of its input.
var (
	grepStops = lazy.Regexp(`\s(?:-[a-zA-Z]*[qmlL]|--(?:quiet|silent|max-count|files-with))|>\s*/dev/null`)
	sedStops  = lazy.Regexp(`[qQ]\s*\d*\s*(?:$|[\s;}'"])`)
	awkStops  = lazy.Regexp(`exit|nextfile|BEGIN|\s-f`)
)

// readsAllBeforeWriting reports whether a command reads all its input before it writes.
func readsAllBeforeWriting(stmt *syntax.Stmt) bool {
	return runs(stmt, "cksum", "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "sort", "tac", "wc")
}

// readsAll reports whether a command reads its input to the end, as long as its own output is read.
func (t *tree) readsAll(stmt *syntax.Stmt) bool {
	if loop, ok := stmt.Cmd.(*syntax.WhileClause); ok {
		return !loop.Until && len(loop.Cond) == 1 && runs(loop.Cond[0], "read") && !holds(stmt, running("break", "exit", "return"))
	}
	switch text := t.text(stmt); {
	case runs(stmt, "grep", "egrep", "fgrep"):
		return !grepStops().MatchString(text) || t.mustFindNothing(stmt)
	case runs(stmt, "sed"):
		return !sedStops().MatchString(text)
	case runs(stmt, "awk"):
		return !awkStops().MatchString(text)
	case runs(stmt, "diff", "cmp"): // One that may find a difference may stop there.
		return !t.within(stmt, t.isAsked) || t.within(stmt, t.isRequired)
	}
	return readsAllBeforeWriting(stmt) || runs(stmt, "base64", "bzip2", "cat", "column", "comm", "cut", "fold", "gunzip", "gzip", "iconv", "jq",
		"mapfile", "nl", "od", "paste", "rev", "tail", "tee", "tr", "uniq", "xargs", "xz", "zcat", "zstd")
}

// mustFindNothing reports whether a search ends a pipeline that must fail, and so reads to the end.
func (t *tree) mustFindNothing(search *syntax.Stmt) bool {
	pipeline, readers := t.pipelineOf(search)
	return len(readers) == 0 && t.isDenied(pipeline)
}

// pipelineOf returns the whole pipeline of a statement, which is that statement if it has none, and the commands after it there.
func (t *tree) pipelineOf(stmt *syntax.Stmt) (pipeline *syntax.Stmt, readers []*syntax.Stmt) {
	for {
		pipe, ok := t.parent[stmt].(*syntax.BinaryCmd)
		if !ok || pipe.Op != syntax.Pipe && pipe.Op != syntax.PipeAll {
			return stmt, readers
		}
		if pipe.X == stmt {
			readers = append(readers, pipe.Y)
		}
		stmt = t.parent[pipe].(*syntax.Stmt)
	}
}

// mayStopEarly reports whether a chain of commands may leave before it has read all its input.
func (t *tree) mayStopEarly(readers []*syntax.Stmt) bool {
	for _, reader := range readers {
		if readsAllBeforeWriting(reader) {
			return false
		}
		if !t.readsAll(reader) {
			return true
		}
	}
	return false
}

// needsOutput reports whether a statement may ask for a certain text or number, which a command that broke down does not print.
func (t *tree) needsOutput(stmt *syntax.Stmt) bool {
	if words := testWords(stmt); len(words) == 3 {
		// Another command may have broken down too.
		mayBeEmpty := func(word *syntax.Word) bool {
			return constantText(word) == "" && t.variable(word) == ""
		}
		if slices.Contains([]string{"=", "==", "=~"}, words[1].Lit()) {
			return !mayBeEmpty(words[0]) || !mayBeEmpty(words[2])
		}
		return runs(stmt, "test", "[") && comparesNumbers(words)
	}
	_, isCase := stmt.Cmd.(*syntax.CaseClause)
	return isCase || t.rightOf(stmt, syntax.Pipe) != nil
}
