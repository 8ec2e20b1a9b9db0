package desktop

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/godbus/dbus/v5"
)

// Activate waits for the target and performs its accessible click action count times. It returns once the last
// one has taken effect.
func (d *Desktop) Activate(ctx context.Context, t Target, count int) error {
	n, err := d.a11y.find(ctx, t, true)
	if err != nil {
		return err
	}
	for range count {
		if err := d.a11y.activate(ctx, n); err != nil {
			return err
		}
		if err := d.a11y.awaitAction(ctx, n.app); err != nil {
			return err
		}
	}
	return nil
}

func (a *accessibility) activate(ctx context.Context, n *node) error {
	action, err := a.clickAction(ctx, n)
	done := false
	if err == nil {
		if action >= 0 {
			done, err = a.doAction(ctx, n, action)
		} else {
			done, err = a.selectInParent(ctx, n)
		}
	}
	if err == nil && !done {
		return faultf("%s of %s has no accessible action that clicks it: set physical = true", n, n.app)
	}
	return n.app.wrapError(ctx, "to click "+n.String(), err)
}

// doAction performs an action and reports whether the element accepted it. The action may open a modal dialog
// and block until that closes. Qt then delays only this reply, so we do not wait for it. GTK 3 replies first
// but stops serving the connection, so we call it over a separate, direct connection.
func (a *accessibility) doAction(ctx context.Context, n *node, action int32) (done bool, err error) {
	const method = atspiPrefix + "Action.DoAction"
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var address string
	_ = a.call(ctx, n.app.root, "Application.GetApplicationBusAddress").Store(&address) // most toolkits have none
	if strings.HasPrefix(address, "unix:path="+a.runtime+"/") {
		direct, err := dbus.Dial(address, dbus.WithContext(ctx))
		if err != nil {
			return false, err
		}
		if err := direct.Auth(nil); err != nil {
			return false, err
		}
		err = direct.Object(n.ref.Bus, n.ref.Path).CallWithContext(ctx, method, 0, action).Store(&done)
		return done, err
	}
	call := a.conn.Object(n.ref.Bus, n.ref.Path).GoWithContext(ctx, method, 0, nil, action)
	if err := a.awaitIdle(ctx, n.app); err != nil {
		return false, err
	}
	select {
	case <-call.Done:
		reply, _ := errors.AsType[dbus.Error](call.Err)
		quit := reply.Name == "org.freedesktop.DBus.Error.NoReply"
		if !quit {
			err = call.Store(&done)
			return done, err
		}
	default:
	}
	return true, nil
}

// clickAction returns the index of the action that amounts to a click, or -1. It cannot just take the first,
// because GTK 4 lists every action of a widget, such as clipboard.cut or window.close.
func (a *accessibility) clickAction(ctx context.Context, n *node) (int32, error) {
	has, err := a.interfaces(ctx, n)
	if err != nil || !has("Action") {
		return -1, err
	}
	var count int32
	if err := a.getProperty(ctx, n.ref, "Action", "NActions", &count); err != nil {
		return -1, err
	}
	names := make([]string, max(count, 0))
	for i := range names {
		if err := a.call(ctx, n.ref, "Action.GetName", int32(i)).Store(&names[i]); err != nil {
			return -1, err
		}
	}
	if has("EditableText") {
		return -1, nil // Activating a text field presses Return in it.
	}
	for _, wanted := range []string{"click", "press", "toggle", "showmenu", "jump", "dodefault", "check", "uncheck", "select", "activate"} {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
		if i >= 0 {
			return int32(i), nil
		}
	}
	return -1, nil
}

// selectInParent selects a tab or a list item through its parent, since these have no action of their own.
func (a *accessibility) selectInParent(ctx context.Context, n *node) (done bool, err error) {
	has, err := a.interfaces(ctx, n.parent)
	if err != nil || !has("Selection") {
		return false, err
	}
	var index int32
	if err := a.call(ctx, n.ref, "Accessible.GetIndexInParent").Store(&index); err != nil {
		return false, err
	}
	err = a.call(ctx, n.parent.ref, "Selection.SelectChild", index).Store(&done)
	return done, err
}

// awaitAction waits until an action has taken effect. GTK 4 and Qt animate a button press for a fixed time
// before they click. They ignore another press meanwhile, and send no event at the end. Their timer starts
// before they reply, so after waiting that long, the next reply follows the click.
func (a *accessibility) awaitAction(ctx context.Context, app *application) error {
	var animation time.Duration
	switch {
	case app.isGTK4():
		animation = 255 * time.Millisecond
	case app.isQt():
		animation = 110 * time.Millisecond
	}
	if err := a.awaitIdle(ctx, app); err != nil {
		return err
	}
	if animation == 0 {
		return nil
	}
	if err := sleep(ctx, animation); err != nil {
		return err
	}
	return a.awaitIdle(ctx, app)
}

// Insert waits for the target and puts text at its caret, in place of its selection.
// On a slider or a spin button it sets the value.
func (d *Desktop) Insert(ctx context.Context, t Target, text string) error {
	a := d.a11y
	n, err := a.find(ctx, t, true)
	if err != nil {
		return err
	}
	has, err := a.interfaces(ctx, n)
	number, parseErr := strconv.ParseFloat(text, 64)
	done := false
	switch {
	case err != nil:
	case has("Value") && parseErr == nil:
		done, err = true, setProperty(ctx, a.conn.Object(n.ref.Bus, n.ref.Path), atspiPrefix+"Value", "CurrentValue", number)
	case has("EditableText") && n.states.has(stateEditable):
		done, err = a.insertText(ctx, n, text)
	}
	if err != nil {
		return n.app.wrapError(ctx, "text for "+n.String(), err)
	}
	if !done {
		return faultf("%s of %s is not editable: to send it real keys, set physical = true", n, n.app)
	}
	return a.awaitIdle(ctx, n.app)
}

// insertText replaces the selection with text, or inserts it at the caret, and moves the caret behind it.
func (a *accessibility) insertText(ctx context.Context, n *node, text string) (done bool, err error) {
	at, end, err := a.selection(ctx, n)
	if err != nil {
		return false, err
	}
	if at < end {
		err = a.call(ctx, n.ref, "EditableText.DeleteText", at, end).Err
	} else {
		err = a.getProperty(ctx, n.ref, "Text", "CaretOffset", &at)
	}
	if err != nil {
		return false, err
	}
	// GTK takes a length in bytes and offsets in characters; Qt takes both in UTF-16.
	length, advance := len(text), utf8.RuneCountInString(text)
	if n.app.isQt() {
		length = len(utf16.Encode([]rune(text)))
		advance = length
	}
	if err := a.call(ctx, n.ref, "EditableText.InsertText", at, text, int32(length)).Store(&done); err != nil {
		return false, err
	}
	err = a.call(ctx, n.ref, "Text.SetCaretOffset", at+int32(advance)).Err
	if isErrorReply(err) {
		return done, nil // The text is in, even if the caret cannot be moved.
	}
	return done, err
}
