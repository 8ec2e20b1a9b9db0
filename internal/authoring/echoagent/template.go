package echoagent

// Template gives the files of a template that scenarios may use though their catalogue lacks it.
func Template(name string) (files map[string]string, found bool) {
	if name != "single-file-python-project" {
		return nil, false
	}
	return map[string]string{
		"README.md": "# Greeter\n\nA Python project of one file, src/app.py.\n",
		defaultFile: "def greet(name: str) -> str:\n    return \"Hello, \" + name + \"!\"\n",
	}, true
}
