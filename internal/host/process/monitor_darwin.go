package process

// CalmMonitor does nothing on macOS. Only a main package may call it, since on Linux it changes GOMAXPROCS.
func CalmMonitor() (stop func()) { return func() {} }
