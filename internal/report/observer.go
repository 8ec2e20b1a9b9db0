package report

import "time"

// Observer follows a run as it goes. Its methods are never called at the same time.
type Observer interface {
	// Planned is called once, with the rows in the catalogue's order and no verdicts yet.
	Planned(rows []*Row)
	// Notice reports something that the user should know, such as a damaged snapshot being rebuilt.
	Notice(text string)
	// Building and Built are called before and after the build of the product or of a checkpoint.
	Building(what string)
	Built(what string, took time.Duration, ok bool)
	// Started and Finished are called before and after a row runs.
	Started(id string)
	Finished(row *Row)
}
