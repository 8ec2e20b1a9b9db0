package scriptcheck

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file finds the calls of the product in a script.

// unlessRedefined returns the product's command line, or nil if the script has a function of that name.
func unlessRedefined(file *syntax.File, product []string) []string {
	for node := range syntax.Preorder(file) {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil && len(product) > 0 && function.Name.Value == path.Base(product[0]) {
			return nil
		}
	}
	return product
}

// callsProduct reports whether a statement runs the product's command line, in whatever folder that is.
func (w *Watch) callsProduct(stmt *syntax.Stmt) bool {
	words := w.commandLine(stmt)
	for len(words) >= len(w.product) && len(w.product) > 0 {
		if slices.EqualFunc(words[:len(w.product)], w.product, func(word, want string) bool { return path.Base(word) == path.Base(want) }) {
			return true
		}
		words = unwrap(words)
	}
	return false
}

// commandLine returns the words of a simple command without their quotes, and with the value of each variable that has only one.
func (w *Watch) commandLine(stmt *syntax.Stmt) (words []string) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	const maxWrapped = 16 // No wrapper has more words before the product's.
	for _, word := range call.Args[:min(len(call.Args), maxWrapped+len(w.product))] {
		value := w.constants[w.variable(word)]
		switch {
		case value == nil:
			words = append(words, unquote(w.text(word)))
		case mayVanish(word): // It has no quotes, so the shell splits it.
			words = append(words, strings.Fields(unquote(w.text(value)))...)
		default:
			words = append(words, unquote(w.text(value)))
		}
	}
	return words
}

func unquote(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, `"`, ""), "'", "")
}

// unwrap returns the command line that a program such as env or timeout runs, or nil if words start with no such program.
func unwrap(words []string) []string {
	wrapper, words := words[0], words[1:]
	switch {
	case len(words) == 0, wrapper == "command" && strings.EqualFold(words[0], "-v"):
		return nil
	case slices.Contains([]string{"sh", "bash", "python", "python3", "node", "perl", "ruby"}, wrapper) && strings.Contains(words[0], "/"):
		return words
	case !slices.Contains([]string{"command", "env", "nice", "nohup", "setsid", "stdbuf", "timeout", "xargs"}, wrapper):
		return nil
	}
	for len(words) > 0 && (strings.IndexAny(words[0], "-0123456789") == 0 || strings.Contains(words[0], "=")) {
		if len(words) > 1 && slices.Contains([]string{"-a", "-C", "-d", "-I", "-s", "-u"}, words[0]) { // These take a word.
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}
