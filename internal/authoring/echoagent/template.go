package echoagent

// Template returns the files of a built-in template, by path, and reports whether there is one of that name.
// A scenario may use it without having it in its catalogue.
func Template(name string) (files map[string]string, found bool) {
	if name != "single-file-python-project" {
		return nil, false
	}
	return map[string]string{
		"README.md": "# Greeter\n\nA Python project of one file, src/app.py.\n",
		defaultFile: "def greet(name: str) -> str:\n    return \"Hello, \" + name + \"!\"\n",
	}, true
}
