package sandbox

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/host/box"
)

// These match the ways in which programs and runtimes report each wall.
var (
	readOnlyText = lazy.Regexp(`(?i)read-only file ?system|\bEROFS\b|readonly database`)
	noRouteText  = lazy.Regexp(`(?i)network is unreachable|\bENETUNREACH\b|could not resolve|couldn't resolve|failure in name resolution|` +
		`temporary failure resolving|\bEAI_AGAIN\b|\bENOTFOUND\b|no such host|lookup \S+ on \S+:53|name or service not known|UnknownHostException|bad address '`)
	refusedText = lazy.Regexp(`(?i)connection refused|\bECONNREFUSED\b|(couldn't|could not|failed to) connect`)

	// ownDevices matches what fillDev makes.
	ownDevices = lazy.Regexp(`^/dev/(pts|ptmx|fd|std)`)
	// pathText matches an absolute path in quotes, or else one without spaces.
	pathText = lazy.Regexp("'(/[^'\n]+)'|\"(/[^\"\n]+)\"|(?:^|[\\s=(:]|unix://)(/[\\w.@+~-][\\w./@+~-]*)")
)

// maxPaths bounds how many paths of one failure are looked up on the host.
const maxPaths = 200

const openNetwork = `set network = "host" in this file, or under [drivers.sandbox]`

// Hint returns which wall the text of a failure points to and what opens it, or "" if it points to none.
func (p *Plan) Hint(text string) string {
	// What cannot be written may be covered too, and then writable opens it all the same.
	if readOnlyText().MatchString(text) {
		return "the sandbox makes everything outside the box read-only: write in the box, or add the folder to writable under [drivers.sandbox]"
	}
	for _, match := range pathText().FindAllStringSubmatch(text, maxPaths) {
		if hint := p.pathHint(strings.TrimRight(match[1]+match[2]+match[3], ".")); hint != "" {
			return hint
		}
	}
	switch {
	case p.HostNetwork:
		return ""
	case noRouteText().MatchString(text):
		return "the sandbox has no network but its own loopback: " + openNetwork
	case refusedText().MatchString(text):
		return "the sandbox has a loopback of its own, and no other network: if that server runs outside the box, " + openNetwork
	}
	return ""
}

// pathHint returns the hint for a path that the host has and the sandbox does not, and else "".
// It names the layer and not the path, which may come from sensitive output.
func (p *Plan) pathHint(path string) string {
	target := resolved(path)
	if target == "" || paths.Contains(box.FixedRoot, target) || ownDevices().MatchString(path) {
		return ""
	}
	leadsToLayer := func(inner layer) bool { return inner.Kind != hidden && paths.Contains(target, inner.Path) }
	if slices.ContainsFunc(p.Layers, leadsToLayer) {
		return ""
	}
	l := p.enclosing(target)
	switch l.Kind {
	case private:
		return "the sandbox has a " + l.Path + ` of its own, without the host's files: copy what is needed with from = "host:PATH", or add it to writable under [drivers.sandbox]`
	case hidden:
		return "the sandbox hides " + l.Path + `: copy what is needed with from = "host:PATH", or add it to writable under [drivers.sandbox]`
	default:
		return ""
	}
}
