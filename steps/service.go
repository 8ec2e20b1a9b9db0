package steps

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/service"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/variables"
)

// serviceStep starts a program that keeps running during later steps. With the keys
// service and action, it instead acts on a program that an earlier step started.
type serviceStep struct {
	Argv         []string      `toml:"argv" as:"argv" help:"Arguments for the product, or with kind = \"shell\" a whole command."`
	Script       string        `toml:"run" as:"script" help:"A script. A program that ends it takes the shell's place, so signals reach it."`
	Shell        string        `toml:"shell" as:"literal" enum:"sh,bash" help:"The shell of the script."`
	Kind         string        `toml:"kind" as:"literal" enum:"cli,shell" help:"Whether argv is appended to the product (cli, the default) or is the whole command."`
	ReadyURL     string        `toml:"ready_url" as:"url" operand:"true" help:"Ready when a GET of this is answered with a status below 400."`
	ReadyPort    any           `toml:"ready_port" as:"data" help:"Ready when this TCP port of the loopback takes a connection."`
	ReadyLog     string        `toml:"ready_log" as:"regexp" help:"Ready when either stream matches, since this start. ^ and $ match at each line, and $ also in one that is still being written."`
	ReadyPath    string        `toml:"ready_path" as:"path" operand:"true" help:"Ready when it has created or touched this file or socket."`
	ReadyTimeout keys.Duration `toml:"ready_timeout" help:"How long it may take to get ready. Default 20 seconds."`
	web.TLS                    // for ready_url

	Service string `toml:"service" as:"step" help:"The id of the step that started the service to act on."`
	Action  string `toml:"action" as:"literal" enum:"stop,restart,wait,signal,logs" help:"stop sends TERM, then KILL after 2 seconds, and accepts any exit code. restart waits until it is ready again. wait waits for it to exit, by default with 0. logs only returns its output so far."`
	Signal  string `toml:"signal" help:"The signal to send, such as \"HUP\"."`
}

func (s *serviceStep) Validate() error {
	if s.Service != "" || s.Action != "" || s.Signal != "" {
		return s.validateAction()
	}
	return s.validateStart()
}

// hasCommand reports whether the step says what to start. The product needs no
// arguments, so kind = "cli" or argv = [] is enough for it.
func (s *serviceStep) hasCommand() bool {
	switch {
	case s.Script != "" || s.Kind == "cli":
		return true
	case s.Kind == "shell":
		return len(s.Argv) > 0
	}
	return s.Argv != nil
}

func (s *serviceStep) validateStart() error {
	switch {
	case !s.hasCommand():
		return keys.Invalid("", "a service step needs argv or run to start one, or service and action to act on one")
	case s.Argv != nil && s.Script != "":
		return keys.Invalid("run", "a service takes argv or run, not both")
	case s.Kind == "cli" && s.Script != "":
		return keys.Invalid("kind", `run is a script: give the product's arguments as argv, or leave out kind = "cli"`)
	case s.Shell != "" && s.Script == "":
		return keys.Invalid("shell", "argv is run with no shell: write the command as run")
	case s.TLS != web.TLS{} && (s.ReadyURL == "" || strings.HasPrefix(s.ReadyURL, "http://")):
		return keys.Invalid("", "ca_file, cert_file, key_file and insecure are for a ready_url that begins with https://")
	}
	if s.ReadyPort != nil && !isPlaceholderText(s.ReadyPort) {
		if _, err := parsePort(s.ReadyPort); err != nil {
			return keys.Invalid("ready_port", "%v", err)
		}
	}
	if s.ReadyURL != "" {
		return errors.Join(validateURL("ready_url", s.ReadyURL), web.CheckTLS(s.TLS))
	}
	return nil
}

func (s *serviceStep) validateAction() error {
	hasCommandKey := s.Argv != nil || s.Script != "" || s.Shell != "" || s.Kind != ""
	hasReadyKey := s.ReadyURL != "" || s.ReadyLog != "" || s.ReadyPath != "" || s.ReadyPort != nil || s.ReadyTimeout != 0 || s.TLS != web.TLS{}
	switch {
	case s.Service == "":
		return keys.Invalid("", "say which service to act on: service is the id of the step that started it")
	case s.Action == "":
		return keys.Invalid("service", "say what to do to it: action is stop, restart, wait, signal or logs")
	case hasCommandKey || hasReadyKey:
		return keys.Invalid("action", "an action takes no command and no ready_ keys: those of the step that started the service hold")
	case (s.Action == "signal") != (s.Signal != ""):
		return keys.Invalid("action", `action = "signal" and a signal such as "HUP" go together`)
	}
	if s.Signal == "" || hasPlaceholder(s.Signal) {
		return nil
	}
	if _, err := parseSignal(s.Signal); err != nil {
		return keys.Invalid("signal", "%v", err)
	}
	return nil
}

// parsePort parses a TCP port, given as a number or as text.
func parsePort(value any) (int, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(variables.Format(value)), 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf(`%v is not a port: give a number up to 65535, or "{port}"`, value)
	}
	return int(port), nil
}

// parseSignal parses a signal's name, in any case and with or without SIG.
func parseSignal(name string) (syscall.Signal, error) {
	signal := unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG"))
	if signal == 0 {
		return 0, fmt.Errorf("%q is not the name of a signal, such as HUP, INT, TERM, KILL or USR1", name)
	}
	return signal, nil
}

func (s *serviceStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	if s.Action != "" {
		return s.act(ctx, c)
	}
	config, err := s.config(c)
	if err != nil {
		return nil, err
	}
	added := service.Of(c.Box).Add(c.ID, config)
	warnings := added.EarlyAnswers(ctx)
	r, err := startService(ctx, added)
	r.Command, r.Warnings = s.Script, warnings
	return r, err
}

// config returns the service's command and its readiness probes.
func (s *serviceStep) config(c *call) (service.Config, error) {
	config := service.Config{Stdin: c.Stdin, Sensitive: c.Sensitive, IsScript: s.Script != "", ReadyTimeout: s.ReadyTimeout.Or(20 * time.Second)}
	// The script's last program replaces the shell, so that signals reach it.
	script := service.ExecLast(s.Script, func(name string) bool {
		_, err := process.LookPath(name, c.Box.Environ(c.Env), c.Box.Project)
		return err == nil
	})
	script, err := c.watchInBackground(script, s.Shell)
	if err != nil {
		return config, err
	}
	argv, err := c.command(cmp.Or(s.Kind, "cli"), s.Argv, script, s.Shell)
	if err != nil {
		return config, err
	}
	if s.ReadyLog != "" {
		probe, err := service.Logged(s.ReadyLog)
		if err != nil {
			return config, fmt.Errorf("ready_log: %w", err)
		}
		config.Probes = append(config.Probes, probe)
	}
	if s.ReadyPath != "" {
		config.Probes = append(config.Probes, service.Path(c.Box.Path(s.ReadyPath)))
	}
	if s.ReadyPort != nil {
		port, err := parsePort(s.ReadyPort)
		if err != nil {
			return config, fmt.Errorf("ready_port: %w", err)
		}
		config.Probes = append(config.Probes, service.Port(port))
	}
	if s.ReadyURL != "" {
		secure := func() (*tls.Config, error) { return web.ClientConfig(c.Box, s.TLS) }
		config.Probes = append(config.Probes, service.URL(s.ReadyURL, secure))
	}
	config.Spec, err = c.spec(argv)
	return config, err
}

// runService starts argv as a service, for a kind that has its own readiness test.
// what completes the message "waiting for …". The step's timeout limits the wait, also
// after a restart.
func runService(ctx context.Context, c *call, argv []string, ready func(context.Context) (bool, error), what string) (*result.Result, error) {
	spec, err := c.spec(argv)
	if err != nil {
		return nil, err
	}
	check := func(ctx context.Context) error {
		isReady, err := ready(ctx)
		if isReady {
			return nil
		}
		return cmp.Or(err, service.ErrNotYet)
	}
	return startService(ctx, service.Of(c.Box).Add(c.ID, service.Config{
		Spec:         spec,
		Stdin:        c.Stdin,
		Sensitive:    c.Sensitive,
		ReadyTimeout: c.Timeout,
		Probes:       []service.Probe{{Description: what, NewCheck: func(*service.Service) service.Check { return check }}},
	}))
}

// startService starts s and waits until it is ready. A missing program, or one that
// never gets ready, is a result and not an error.
func startService(ctx context.Context, s *service.Service) (*result.Result, error) {
	err := s.Start(ctx)
	r := serviceResult(s)
	r.OutputSoFar = r.NoReturncode
	r.Vars = map[string]any{"pid." + s.ID: int64(s.PID())}
	if errors.Is(err, process.ErrNotFound) {
		setNotFound(r, err)
		r.ReturncodeChecked = false
		return r, nil
	}
	if notReady, ok := errors.AsType[*service.NotReadyError](err); ok {
		r.Failure = notReady.Message
		if notReady.TimedOut {
			r.TimedOut = true
			r.Returncode = result.TimedOutCode
		}
		return r, nil
	}
	return r, err
}

// serviceResult returns the service's state and its output so far.
func serviceResult(s *service.Service) *result.Result {
	exit, ended := s.Exit()
	return &result.Result{
		Argv:              s.Spec.Argv,
		Cwd:               s.Spec.Dir,
		Returncode:        exit.Code,
		MaxRSS:            exit.MaxRSS,
		Killed:            exit.Killed,
		ReturncodeChecked: true,
		NoReturncode:      !ended,
		Stdout:            s.Stdout.Output(),
		Stderr:            s.Stderr.Output(),
		Fields:            map[string]any{"running": !ended && s.PID() != 0},
	}
}

// act performs the step's action on a service that an earlier step started.
func (s *serviceStep) act(ctx context.Context, c *call) (*result.Result, error) {
	target, err := service.Of(c.Box).Find(s.Service)
	if err != nil {
		return nil, err
	}
	if len(c.Env) > 0 || c.Cwd != "" || c.Stdin != nil {
		return nil, errors.New("an action takes no env, cwd or stdin: to change them, stop the service and start another")
	}
	if target.Sensitive && !c.Sensitive {
		return nil, fmt.Errorf("service %q is sensitive, and this step's result is its output: mark this step sensitive too", s.Service)
	}
	var before *result.Sizes
	if s.Action == "signal" || s.Action == "restart" {
		before = new(target.WrittenBefore(c.ID))
	}
	var failure error
	switch s.Action {
	case "stop", "restart":
		target.Settle()
		failure = target.UnexpectedExit()
		target.Stop()
		// A step that lists its return codes judges a crash by them.
		if crash := target.Crash(); crash != nil && (!c.OwnCodes || s.Action == "restart") {
			failure = crash
		}
	case "wait":
		if !target.Wait(ctx) {
			failure = fmt.Errorf("service %q did not end", s.Service)
		}
	case "signal":
		signal, err := parseSignal(s.Signal)
		if err != nil {
			return nil, err
		}
		target.Settle()
		failure = target.Signal(signal)
	}
	r := serviceResult(target)
	if failure != nil {
		r.Failure = failure.Error()
	} else if s.Action == "restart" {
		r, err = startService(ctx, target)
	}
	if s.Action == "wait" {
		r.ReturncodeChecked = false // A service that ends by itself must exit 0, like any program.
	}
	r.BeforeAction = before
	r.Command = strings.TrimSpace(s.Action + " " + s.Service + " " + s.Signal)
	return r, err
}

// DefaultTimeout limits only the action wait. Starting is limited by ready_timeout.
func (s *serviceStep) DefaultTimeout() time.Duration {
	if s.Action == "wait" {
		return 120 * time.Second
	}
	return 0
}

func (s *serviceStep) ProductArgs() ([]string, bool) {
	return s.Argv, s.Action == "" && s.Script == "" && s.Kind != "shell"
}

func (s *serviceStep) Defines(id string) (variables, fields []string) {
	if s.Action == "" {
		variables = []string{"pid." + id}
	}
	return variables, []string{"running"}
}

func (*serviceStep) StartsProcess() {}
func (*serviceStep) IsPassive()     {}

func (*serviceStep) Collects() (stdout, stderr bool) { return true, true }
