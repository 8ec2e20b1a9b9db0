package report

// Trace is what a row's processes did, under --trace.
type Trace struct {
	Programs  []Program `json:"programs"`          // in the order of their starts
	Read      []string  `json:"read"`              // the repository's files, relative to its root
	Written   []string  `json:"written"`           // the paths outside the box that were to be made, changed or removed
	Addresses []string  `json:"addresses"`         // host:port, or the path of a socket
	Partial   string    `json:"partial,omitempty"` // why something may be missing
}

// Program is one program that a row started.
type Program struct {
	Parent     int      `json:"parent"` // the index of the program that started it, or -1
	Path       string   `json:"path"`
	Argv       []string `json:"argv"`
	Cwd        string   `json:"cwd"`
	Script     string   `json:"script,omitempty"`
	StartS     float64  `json:"start_s"`    // since the box was opened
	DurationS  float64  `json:"duration_s"` // until its process exited
	Returncode *int     `json:"returncode"` // nil if it still ran when the cleanup ended
}
