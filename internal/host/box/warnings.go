package box

import "github.com/journey/journey/internal/base/warning"

// LateWarning is a warning about something that an earlier step started.
type LateWarning struct {
	Warning  warning.Warning
	StepsAgo int // how many steps have begun since that one
	// Stream, if set, is the stream that it is about. It matters only if a check has read all of that.
	Stream string
}

type warnHook struct {
	begun   int // how many steps had begun when it was registered
	find    func() []warning.Warning
	atClose bool // Finish runs it too
	stream  string
}

// OnWarn registers a hook that runs after the assertions. Its warnings belong to the step that is running now.
func (b *Box) OnWarn(hook func() []warning.Warning) {
	b.addWarnHook(warnHook{find: hook})
}

// OnWarnUntilClosed is like OnWarn, but the hook runs once more after the OnClose hooks.
func (b *Box) OnWarnUntilClosed(hook func() []warning.Warning) {
	b.addWarnHook(warnHook{find: hook, atClose: true})
}

// OnWarnOfStream is like OnWarn, for warnings about the step's stdout or stderr.
func (b *Box) OnWarnOfStream(stream string, hook func() []warning.Warning) {
	b.addWarnHook(warnHook{find: hook, stream: stream})
}

func (b *Box) addWarnHook(hook warnHook) {
	b.mu.Lock()
	defer b.mu.Unlock()
	hook.begun = len(b.begunSteps)
	b.onWarn = append(b.onWarn, hook)
}

// Warnings runs the OnWarn hooks, and returns all that they report.
func (b *Box) Warnings() []LateWarning { return b.warnings(false) }

func (b *Box) warnings(closed bool) []LateWarning {
	b.mu.Lock()
	hooks, begun := b.onWarn, len(b.begunSteps)
	b.mu.Unlock()
	var all []LateWarning
	for _, hook := range hooks {
		if closed && !hook.atClose {
			continue
		}
		for _, w := range hook.find() {
			all = append(all, LateWarning{w, begun - hook.begun, hook.stream})
		}
	}
	return all
}
