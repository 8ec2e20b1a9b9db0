package steps

var table = []Type{
	{"cli", "Runs the product.", func() Kind { return new(cli) }},
	{"shell", "Runs a program or a script.", func() Kind { return new(shell) }},
	{"write_file", "Writes a file.", func() Kind { return new(writeFile) }},
	{"flow", "Runs the steps of a flow. The result is the last one's.", func() Kind { return new(flow) }},
}

// Types lists the step types. The caller must not change it.
func Types() []Type { return table }
