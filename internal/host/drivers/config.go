package drivers

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
)

// Config is the [drivers] table of journey.toml.
type Config struct {
	Sandbox  SandboxConfig     `toml:"sandbox" help:"Boxes in Linux namespaces on this machine."`
	Docker   DockerConfig      `toml:"docker" help:"Boxes and labs in containers."`
	SSH      SSHConfig         `toml:"ssh" help:"Boxes and labs on a machine reached by ssh."`
	Remote   SSHConfig         `toml:"remote" help:"Another name for ssh."`
	Lima     LimaConfig        `toml:"lima" help:"Boxes and labs in Lima virtual machines."`
	GuestEnv []string          `toml:"guest_env" help:"The guest's own environment variables to pass into its boxes, such as an image's JAVA_HOME. A name may be a glob."`
	Workers  map[string]string `toml:"workers" help:"Static builds of journey for guests that cannot run this one, by platform, such as linux-arm64. Paths are under the repository."`
}

// SandboxConfig is [drivers.sandbox].
type SandboxConfig struct {
	Writable []string `toml:"writable" as:"literal" help:"Folders, files, sockets and devices of the host that steps may use and change. A path is absolute, under ~, or under the repository."`
	Hidden   []string `toml:"hidden" as:"literal" help:"More folders and files of the host that steps see as empty, besides the known credentials and sockets."`
	Network  string   `toml:"network" enum:"loopback,host" help:"host lets steps use this machine's network. Default: loopback, which is the box's own."`
}

// DockerConfig is [drivers.docker].
type DockerConfig struct {
	Image   string   `toml:"image" help:"The image of boxes, and of labs that name none. JOURNEY_DOCKER_IMAGE overrides it."`
	Command string   `toml:"command" help:"The engine's program, such as podman. Default: docker."`
	Pull    bool     `toml:"pull" help:"Pull an image that is not there. By default that is an error."`
	User    string   `toml:"user" help:"The user that steps run as. Default: the image's."`
	Options []string `toml:"options" help:"More arguments for docker create, such as [\"--memory\", \"1g\"]."`
}

// SSHConfig is [drivers.ssh].
type SSHConfig struct {
	Target  string   `toml:"target" help:"The machine, as ssh takes it: user@host or a Host of your configuration. JOURNEY_SSH_TARGET overrides it."`
	Options []string `toml:"options" help:"More arguments for ssh, such as [\"-p\", \"2222\"]."`
	Dir     string   `toml:"dir" help:"The folder there for the worker, boxes, products and snapshots. Default: the worker in ~/.cache/journey, and the rest in the temporary folder."`
}

// LimaConfig is [drivers.lima].
type LimaConfig struct {
	Template string   `toml:"template" help:"What machines are made from. Default: template://default."`
	Instance string   `toml:"instance" help:"A machine of yours to put boxes in, in place of a new one for each run. It is never stopped or removed."`
	Options  []string `toml:"options" help:"More arguments for limactl create, such as [\"--cpus\", \"2\"]."`
}

// Validate checks the rules between the keys.
func (c *Config) Validate() error {
	var errs []error
	if !reflect.ValueOf(c.SSH).IsZero() && !reflect.ValueOf(c.Remote).IsZero() {
		errs = append(errs, keys.Invalid("remote", "remote is another name for ssh: give only one of the two tables"))
	}
	for key, list := range map[string][]string{"sandbox.writable": c.Sandbox.Writable, "sandbox.hidden": c.Sandbox.Hidden} {
		for _, path := range list {
			if problem := sandboxPathProblem(path); problem != "" {
				errs = append(errs, keys.Invalid(key, "%q %s", path, problem))
			}
		}
	}
	for i, pattern := range c.GuestEnv {
		if _, err := filepath.Match(pattern, ""); err != nil || pattern == "" || strings.ContainsAny(pattern, "= $") {
			errs = append(errs, keys.Invalid(fmt.Sprintf("guest_env.%d", i), "%q is not the name of a variable, or a glob of names: a value goes in [env]", pattern))
		}
	}
	for platform := range c.Workers {
		system, arch, _ := strings.Cut(platform, "-")
		knownSystem := system == "linux" || system == "darwin"
		if !knownSystem || arch == "" {
			errs = append(errs, keys.Invalid("workers."+platform, "%q is not a platform: write it as linux-arm64 or darwin-amd64", platform))
		}
	}
	return errors.Join(errs...)
}

// ssh returns whichever of [drivers.ssh] and [drivers.remote] is set.
func (c *Config) ssh() SSHConfig {
	if reflect.ValueOf(c.SSH).IsZero() {
		return c.Remote
	}
	return c.SSH
}

// sandboxPathProblem says what is wrong with an entry of writable or hidden, or returns "".
// One that was taken for a missing file would hide nothing, and nobody would know.
func sandboxPathProblem(path string) string {
	switch {
	case strings.TrimSpace(path) == "":
		return "is not a path"
	case filepath.Clean(path) == "/":
		return "is the whole machine: name what is needed below it"
	case strings.ContainsAny(path, "*?${}"):
		return "takes no globs, variables or placeholders: write a path that is absolute, under ~, or under the repository"
	case path[0] == '~' && path != "~" && path[1] != '/':
		return "names another user's home: write its full path"
	}
	return ""
}
