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

// Activate waits for the target and does its accessible action, count times. It returns once that has landed.
func (d *Desktop) Activate(ctx context.Context, t Target, count int) error {
	n, err := d.a11y.find(ctx, t, true)
	for ; err == nil && count > 0; count-- {
		if err = d.a11y.activate(ctx, n); err == nil {
			err = d.a11y.landed(ctx, n.app)
		}
	}
	return err
}

func (a *accessibility) activate(ctx context.Context, n *node) error {
	action, err := a.clickAction(ctx, n)
	done := false
	if err == nil && action >= 0 {
		done, err = a.doAction(ctx, n, action)
	} else if err == nil {
		done, err = a.selectInParent(ctx, n)
	}
	if err == nil && !done {
		return faultf("%s of %s has no accessible action that clicks it: set physical = true", n, n.app)
	}
	return n.app.blame(ctx, "to click "+n.String(), err)
}

// doAction does an action that may open a modal dialog, and so not return until that is closed.
// Qt then holds back this one answer. GTK 3 answers first, but is deaf on that connection
// from then on, so it is asked on one made for the purpose.
func (a *accessibility) doAction(ctx context.Context, n *node, action int32) (done bool, err error) {
	const method = atspi + "Action.DoAction"
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var address string
	_ = a.call(ctx, n.app.root, "Application.GetApplicationBusAddress").Store(&address) // most toolkits have none
	if strings.HasPrefix(address, "unix:path="+a.runtime+"/") {
		direct, err := dbus.Dial(address, dbus.WithContext(ctx))
		if err == nil {
			err = direct.Auth(nil)
		}
		if err == nil {
			err = direct.Object(n.ref.Bus, n.ref.Path).CallWithContext(ctx, method, 0, action).Store(&done)
		}
		return done, err
	}
	call := a.conn.Object(n.ref.Bus, n.ref.Path).GoWithContext(ctx, method, 0, nil, action)
	if err := a.caughtUp(ctx, n.app); err != nil {
		return false, err
	}
	select {
	case <-call.Done:
		if answer, _ := errors.AsType[dbus.Error](call.Err); answer.Name != "org.freedesktop.DBus.Error.NoReply" { // it quit
			err = call.Store(&done)
			return done, err
		}
	default:
	}
	return true, nil
}

// clickAction gives the number of the action that stands for a click, or -1. The first action
// will not do: GTK 4 lists all that a widget can be told, such as clipboard.cut or window.close.
func (a *accessibility) clickAction(ctx context.Context, n *node) (int32, error) {
	has, err := a.interfaces(ctx, n)
	if err != nil || !has("Action") {
		return -1, err
	}
	var count int32
	if err := a.get(ctx, n.ref, "Action", "NActions", &count); err != nil {
		return -1, err
	}
	names := make([]string, max(count, 0))
	for i := range names {
		if err := a.call(ctx, n.ref, "Action.GetName", int32(i)).Store(&names[i]); err != nil {
			return -1, err
		}
	}
	for _, wanted := range []string{"click", "press", "toggle", "showmenu", "jump", "dodefault", "check", "uncheck", "select", "activate"} {
		// To activate a text field is to press Return in it.
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }); i >= 0 && !has("EditableText") {
			return int32(i), nil
		}
	}
	return -1, nil
}

// selectInParent picks a tab or a list's item, which have no action of their own.
func (a *accessibility) selectInParent(ctx context.Context, n *node) (done bool, err error) {
	has, err := a.interfaces(ctx, n.parent)
	if err != nil || !has("Selection") {
		return false, err
	}
	var index int32
	if err = a.call(ctx, n.ref, "Accessible.GetIndexInParent").Store(&index); err == nil {
		err = a.call(ctx, n.parent.ref, "Selection.SelectChild", index).Store(&done)
	}
	return done, err
}

// landed waits until an action has taken effect. GTK 4 and Qt show a button pressed for a fixed
// time before they click it, drop another press meanwhile, and tell no one when they are done.
// Their timer began before they answered, so once it is due, their next answers come after the click.
func (a *accessibility) landed(ctx context.Context, app *application) error {
	var animation time.Duration
	switch {
	case app.isGTK4():
		animation = 255 * time.Millisecond
	case app.isQt():
		animation = 110 * time.Millisecond
	}
	if err := a.caughtUp(ctx, app); err != nil || animation == 0 {
		return err
	}
	if err := pause(ctx, animation); err != nil {
		return err
	}
	return a.caughtUp(ctx, app)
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
	number, notNumber := strconv.ParseFloat(text, 64)
	done := false
	switch {
	case err != nil:
	case has("Value") && notNumber == nil:
		done, err = true, setProperty(ctx, a.conn.Object(n.ref.Bus, n.ref.Path), atspi+"Value", "CurrentValue", number)
	case has("EditableText") && n.states.has(stateEditable):
		done, err = a.insert(ctx, n, text)
	}
	if err != nil {
		return n.app.blame(ctx, "text for "+n.String(), err)
	}
	if !done {
		return faultf("%s of %s is not editable: to send it real keys, set physical = true", n, n.app)
	}
	return a.caughtUp(ctx, n.app)
}

func (a *accessibility) insert(ctx context.Context, n *node, text string) (done bool, err error) {
	at, end, err := a.selection(ctx, n)
	if err == nil && at < end {
		err = a.call(ctx, n.ref, "EditableText.DeleteText", at, end).Err
	} else if err == nil {
		err = a.get(ctx, n.ref, "Text", "CaretOffset", &at)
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
	if err := a.call(ctx, n.ref, "Text.SetCaretOffset", at+int32(advance)).Err; !refused(err) {
		return done, err
	}
	return done, nil
}
