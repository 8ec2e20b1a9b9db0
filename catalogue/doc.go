// Package catalogue finds, decodes and validates a project's TOML files.
//
// Load returns a Catalogue in which every file is valid, or an *InvalidError that lists
// every problem of every file with its line. It works in four stages:
//
//  1. Find the project and list its files (locate.go).
//  2. Decode each file by itself, in parallel, and fill in defaults (decode.go).
//     Files in the otbox dialect are translated here (otbox.go), and shorthand is
//     expanded (cases.go, files.go, short_keys.go).
//  3. Index the files by name, refuse cycles, and work out each file's variables (link.go).
//  4. Check each file against the others, in parallel (check*.go).
//
// Find, Chain and Walk look things up in the result. The struct tags that drive decoding
// also generate the JSON Schema and the reference page: see Schema.
package catalogue
