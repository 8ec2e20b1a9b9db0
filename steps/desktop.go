package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/lang/keys"
)

// desktopStep starts a private desktop, sends input to it, or reads its state.
// The keys that each action accepts are checked in desktop_validate.go.
type desktopStep struct {
	Action  string   `toml:"action" required:"true" enum:"start,launch,click,type,press,hover,scroll,drag,read,screenshot" help:"What to do."`
	Session string   `toml:"session" help:"start: x11-openbox (the default), x11-mutter, wayland, gnome-x11 or gnome-wayland."`
	Size    string   `toml:"size" help:"start: the screen's size in pixels. Default \"1280x800\"."`
	Argv    []string `toml:"argv" as:"argv" help:"launch: the application. start: another window manager or shell."`
	Kind    string   `toml:"kind" enum:"shell,cli" help:"launch: with \"cli\", argv is appended to the product's."`

	App    string `toml:"app" help:"The application that the element is in, by its accessible name."`
	Window string `toml:"window" help:"The title of the window that the element is in."`
	Role   string `toml:"role" help:"The element's role, such as \"button\"."`
	Name   string `toml:"name" help:"The element's whole accessible name."`
	Index  *int   `toml:"index" help:"Which of several matching elements, from 0."`
	X      any    `toml:"x" as:"data" help:"Pixels from the left of the screen, or of the element where one is named."`
	Y      any    `toml:"y" as:"data" help:"Pixels from the top of the screen, or of the element where one is named."`

	Text     *string                `toml:"text" help:"type: what to type."`
	Keys     keys.OneOrMany[string] `toml:"keys" help:"press: keys such as \"ctrl+s\", in a list or with spaces between them."`
	Button   any                    `toml:"button" as:"data" help:"click, drag: \"left\" (the default), \"middle\" or \"right\"."`
	Count    *int                   `toml:"count" help:"click, press, scroll: how many times. Default 1."`
	To       any                    `toml:"to" as:"data" help:"drag: where to, as a table of app, window, role, name, index, x and y, or an element's name. scroll: \"down\" (the default), \"up\", \"left\" or \"right\"."`
	Physical bool                   `toml:"physical" help:"Send real pointer and key input instead of the accessible action."`

	Oracle      string `toml:"oracle" enum:"element,tree,windows,pointer,modifiers,clipboard,clipboard-image,setting,pixel,processes,notifications,tray,dbus" help:"read: what to read."`
	Schema      string `toml:"schema" help:"The setting's schema, with \":/path/\" after a relocatable one."`
	Key         string `toml:"key" help:"The setting's key."`
	Destination string `toml:"destination" help:"dbus: the name on the session bus."`
	Interface   string `toml:"interface" help:"dbus: the property's interface."`
	Property    string `toml:"property" help:"dbus: the property's name."`
	Path        string `toml:"path" help:"screenshot: the PNG file to write, which stays if outside the box. dbus: the object's path."`
}

// desktopState is what a box keeps between its desktop steps.
type desktopState struct {
	*desktop.Desktop      // nil until a step starts it
	sensitive        bool // a sensitive step has used the screen
	failures         int  // how many times evidence has been saved
}

func (*desktopStep) StartsProcess() {}

func (s *desktopStep) ProductArgs() ([]string, bool) { return s.Argv, s.Kind == "cli" }

func (s *desktopStep) Defines(id string) (variables, fields []string) {
	if s.Action == "launch" {
		return []string{"pid." + id}, []string{"running"}
	}
	return nil, nil
}

func (s *desktopStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	state := box.State(c.Box, "desktop", func() *desktopState { return new(desktopState) })
	state.sensitive = state.sensitive || c.Sensitive
	if s.Action == "start" {
		return &result.Result{Command: s.describe()}, s.start(ctx, c, state)
	}
	if state.Desktop == nil {
		return nil, errors.New(`there is no desktop yet: put a desktop step with action = "start" before this one`)
	}
	r, err := s.perform(ctx, c, state)
	if r == nil {
		r = &result.Result{}
	}
	if r.Argv == nil {
		r.Command = s.describe()
	}
	if err == nil && r.Failure == "" {
		return r, nil
	}
	// If the desktop itself has broken, the product is not to blame.
	if broken := state.Health(); broken != nil {
		return r, result.Unavailable(fmt.Errorf("the desktop has failed: %w", broken))
	}
	if fault, ok := errors.AsType[*desktop.AppError](err); ok {
		r.Returncode = 1
		r.Failure = fault.Message
		return r, nil
	}
	return r, err
}

// perform carries out any action other than start. Its result may be nil.
func (s *desktopStep) perform(ctx context.Context, c *call, state *desktopState) (*result.Result, error) {
	if err := state.Health(); err != nil {
		return nil, err
	}
	switch s.Action {
	case "launch":
		return s.launch(ctx, c, state.Desktop)
	case "read":
		return s.read(ctx, c, state.Desktop)
	case "screenshot":
		return s.screenshot(ctx, c, state)
	default:
		return nil, s.sendInput(ctx, state.Desktop)
	}
}

// describe returns one line that says what the step does, for the report.
func (s *desktopStep) describe() string {
	target := ""
	if t := s.target(); t != (desktop.Target{}) {
		target = t.String()
	}
	words := []string{"desktop", s.Action, s.Session, s.Oracle, s.Schema, s.Key, s.Destination, s.Path, s.Property, strings.Join(s.Keys, " "), target}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// start starts the desktop, and points the box's environment at it.
func (s *desktopStep) start(ctx context.Context, c *call, state *desktopState) error {
	if state.Desktop != nil {
		return errors.New("this box has a desktop already: start another in a lab, or in another row of a [matrix]")
	}
	kind, kindErr := desktop.ParseKind(s.Session)
	size, sizeErr := desktop.ParseSize(s.Size)
	if err := errors.Join(kindErr, sizeErr); err != nil {
		return err
	}
	dir, err := c.Box.PrivateDir("desktop")
	if err != nil {
		return err
	}
	state.Desktop, err = desktop.Start(ctx, desktop.Config{
		Kind: kind, Size: size, Manager: s.Argv,
		Env: c.Box.Environ(c.Env), Cwd: c.Box.Path(c.Cwd), Runtime: c.Box.Runtime, Dir: dir,
	})
	if err != nil {
		return err
	}
	for name, value := range state.Env() {
		if value == "" {
			c.Box.Unsetenv(name)
		} else {
			c.Box.Setenv(name, value)
		}
	}
	c.Box.OnClose(func(context.Context) { state.Close() })
	c.Box.OnFailure(func(ctx context.Context) { state.saveEvidence(ctx, c.Box) })
	return nil
}

// launch starts an application as a service, and waits for a new window.
func (s *desktopStep) launch(ctx context.Context, c *call, d *desktop.Desktop) (*result.Result, error) {
	argv, err := c.command(s.Kind, s.Argv, "", "")
	if err != nil {
		return nil, err
	}
	return runService(ctx, c, argv, d.WatchNewWindow(), "its window to show")
}

// sendInput performs a pointer or keyboard action. It uses the element's accessible
// action where it can, and real input otherwise.
func (s *desktopStep) sendInput(ctx context.Context, d *desktop.Desktop) error {
	in, err := s.input()
	if err != nil {
		return err
	}
	switch s.Action {
	case "click":
		if s.Physical || in.place.At != nil || in.button != desktop.Left {
			return d.Click(ctx, in.place, in.button, in.count)
		}
		return d.Activate(ctx, in.place.Target, in.count)
	case "type":
		if s.Physical || !in.place.NamesElement() {
			return d.TypeKeys(ctx, in.place.Target, *s.Text)
		}
		return d.Insert(ctx, in.place.Target, *s.Text)
	case "press":
		return d.Press(ctx, in.place.Target, in.chords)
	case "hover":
		return d.Click(ctx, in.place, in.button, 0) // Zero clicks only moves the pointer.
	case "scroll":
		return d.Click(ctx, in.place, in.button, in.count) // Each wheel direction is a button.
	default: // drag
		return d.Drag(ctx, in.place, in.to, in.button)
	}
}

// screenshot writes a picture of the screen to the step's path, and keeps it as evidence if that is safe.
func (s *desktopStep) screenshot(ctx context.Context, c *call, state *desktopState) (*result.Result, error) {
	picture, err := state.Screenshot(ctx)
	if err != nil {
		return nil, err
	}
	r := &result.Result{}
	if s.Path != "" {
		path := c.Box.Path(s.Path)
		if err := c.saveFile(path, picture); err != nil {
			return nil, err
		}
		r.Stdout = result.Text(path)
	}
	switch {
	case !state.mayShowSecrets(c.Box):
		r.Evidence = []string{box.EvidenceName(c.ID + ".png")}
		err = replaceEvidence(c.Box, r.Evidence[0], picture)
	case s.Path == "":
		err = errors.New("this row holds secrets, which a picture would show, so none is kept as evidence: give a path")
	}
	return r, err
}

// mayShowSecrets reports whether the screen may show a secret. A picture cannot be masked,
// so it must then stay out of the evidence.
func (state *desktopState) mayShowSecrets(b *box.Box) bool { return state.sensitive || b.HasSecrets() }

// saveEvidence saves a screenshot and the accessibility tree after a failure.
func (state *desktopState) saveEvidence(ctx context.Context, b *box.Box) {
	state.failures++
	name := "desktop"
	if state.failures > 1 {
		name = fmt.Sprintf("desktop-%d", state.failures)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	err := state.saveScreenshot(ctx, b, name+".png")
	tree := state.Outline(ctx)
	if err != nil {
		tree += fmt.Sprintf("\nThere is no screenshot: %v\n", err)
	}
	// The row has already failed with an error of its own, which matters more than this one.
	_ = replaceEvidence(b, name+"-tree.txt", []byte(tree))
}

func (state *desktopState) saveScreenshot(ctx context.Context, b *box.Box, name string) error {
	if state.mayShowSecrets(b) {
		return errors.New("this row holds secrets, which a picture would show")
	}
	// A frozen application may block the X server, so leave time for the tree.
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	picture, err := state.Screenshot(ctx)
	if err != nil {
		return err
	}
	return replaceEvidence(b, name, picture)
}

// replaceEvidence writes an evidence file, replacing what an earlier try of the step wrote.
func replaceEvidence(b *box.Box, name string, data []byte) error {
	file, err := b.Evidence(name)
	if err != nil {
		return err
	}
	err = file.Truncate(0)
	if err == nil {
		_, err = file.Write(data)
	}
	return errors.Join(err, file.Close())
}

func (s *desktopStep) Collects() (stdout, stderr bool) {
	return s.Action == "read" || s.Action == "launch", s.Action == "launch"
}
