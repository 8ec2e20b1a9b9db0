package steps

var table = []Type{
	{"cli", "Runs the product.", func() Kind { return new(cli) }},
	{"shell", "Runs a program or a script.", func() Kind { return new(shell) }},
	{"write_file", "Writes a file.", func() Kind { return new(writeFile) }},
	{"copy", "Copies a file or folder into a box, from the catalogue, another box or the host.", func() Kind { return new(copyStep) }},
	{"flow", "Runs the steps of a flow. The result is the last one's.", func() Kind { return new(flow) }},
	{"service", "Starts a program that lives beside the steps, or acts on one.", func() Kind { return new(serviceStep) }},
	{"http", "Makes an HTTP request.", func() Kind { return new(httpStep) }},
	{"http_get", "Makes an HTTP request that must give 200.", func() Kind { return new(httpGet) }},
	{"mock", "Starts an HTTP server that answers from its routes and records requests.", func() Kind { return new(mockStep) }},
	{"socket", "Sends and awaits lines on a socket or a service.", func() Kind { return new(socketStep) }},
	{"stub", "Fakes a program, or spies on the real one.", func() Kind { return new(stubStep) }},
	{"tmux", "Runs a program in a terminal, and plays turns with it.", func() Kind { return new(tmux) }},
	{"pty_runner", "A terminal whose returncode says whether every turn matched.", func() Kind { return new(ptyRunner) }},
	{"lab", "Brings up, stops, starts, removes or attaches a second box.", func() Kind { return new(lab) }},
	{"sync", "Brings the working tree to a remote box's {repo_root}.", func() Kind { return new(syncStep) }},
	{"desktop", "Starts a private Linux desktop, acts on its applications, or reads an oracle.", func() Kind { return new(desktopStep) }},
}

// Types lists the step types. The caller must not change it.
func Types() []Type { return table }
