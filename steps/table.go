package steps

// table lists the step types in the order of the reference.
var table = []Type{
	boxKind[cliStep]("cli", "Runs the product."),
	boxKind[shellStep]("shell", "Runs a program or a script."),
	boxKind[writeFile]("write_file", "Writes a file."),
	runnerKind[copyStep]("copy", "Copies a file or folder into a box, from the catalogue, another box or the host."),
	runnerKind[flowStep]("flow", "Runs the steps of a flow. The result is the last one's."),
	boxKind[serviceStep]("service", "Starts a program in the background, or acts on one that was started."),
	boxKind[httpStep]("http", "Makes an HTTP request."),
	boxKind[httpGet]("http_get", "Like http, but by default it needs status 200 within 10 seconds."),
	boxKind[mockStep]("mock", "Starts an HTTP server that answers from its routes and records requests."),
	boxKind[modelStep]("model", "Starts a language model's API that answers from a script, and fails the row if the agent departs from it."),
	boxKind[socketStep]("socket", "Sends and awaits messages on a socket, a service, a WebSocket or an event stream."),
	boxKind[stubStep]("stub", "Fakes a program, or spies on the real one."),
	boxKind[terminalStep]("terminal", "Runs a program in a terminal, and plays turns with it. It needs nothing installed."),
	boxKind[tmux]("tmux", "Runs a program in tmux, and plays turns with it."),
	boxKind[ptyRunner]("pty_runner", "otbox's form of a tmux step. Its returncode is 0 if every turn matched and 1 if not, or with wait_exit the exit code."),
	runnerKind[labStep]("lab", "Brings up, stops, starts, removes or attaches a second box."),
	runnerKind[syncStep]("sync", "Brings the working tree to a remote box's {repo_root}."),
	boxKind[desktopStep]("desktop", "Starts a private Linux desktop, acts on its applications, or reads an oracle."),
}

// Types returns the step types. The caller must not change the slice.
func Types() []Type { return table }

// boxKind returns the table entry of a kind that runs inside its box.
// It does not compile unless *T has the right Run method.
func boxKind[T any, P interface {
	*T
	inBox
}](name, help string) Type {
	return Type{Name: name, Help: help, New: func() Kind { return P(new(T)) }}
}

// runnerKind returns the table entry of a kind that runs in the journey process.
// It does not compile unless *T has the right Drive method.
func runnerKind[T any, P interface {
	*T
	inRunner
}](name, help string) Type {
	return Type{Name: name, Help: help, New: func() Kind { return P(new(T)) }}
}
