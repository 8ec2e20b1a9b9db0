package process

// CalmMonitor does nothing here.
func CalmMonitor() (stop func()) { return func() {} }
