// Package drivers starts workers somewhere else: in a container, over SSH or in a Lima machine.
package drivers
