package snapshots

// changeDetection is the way in which a file system shows that a file has been written to.
type changeDetection int

const (
	detectByCtime changeDetection = iota // every write updates the ctime
	detectByAtime                        // some writes update only the atime
	detectNothing                        // some writes update neither
)

// cloneRequest asks a cloner to put one chunk of a snapshot into a file.
type cloneRequest struct {
	dir    string // a folder on the file's file system
	chunk  int    // the chunk's number in the manifest
	size   int
	read   func() ([]byte, error) // returns the chunk's content
	fd     int                    // the file
	offset int64                  // where in the file the chunk goes
}
