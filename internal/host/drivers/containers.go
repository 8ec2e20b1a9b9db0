package drivers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/box"
)

// keptName is that of a container of ours which outlives its run. A label cannot be added later.
func keptName(id string, term Term) string { return "journey-" + string(term) + "-" + short(id) }

// inspected is a container or a network, as the engine describes it.
type inspected struct {
	ID, Name, Image, Path string
	Labels                map[string]string // a network's
	Config                struct{ Labels map[string]string }
	State                 struct{ Running bool }
	NetworkSettings       struct {
		Networks map[string]struct{ IPAddress string }
	}
	Containers map[string]struct{} // on a network
}

func (i inspected) label() (label, bool) {
	return parseLabel(i.Labels[labelKey] + i.Config.Labels[labelKey])
}

// term takes a container that a person has renamed for that person's.
func (i inspected) term() Term {
	switch name := strings.TrimPrefix(i.Name, "/"); {
	case name == keptName(i.ID, WithRun):
		return WithRun
	case name == keptName(i.ID, UntilDown) || !strings.HasPrefix(name, "journey-"):
		return UntilDown
	}
	return ""
}

func (d *docker) inspect(ctx context.Context, id string) (inspected, error) {
	return first[inspected](d.tool.run(ctx, "container", "inspect", id))
}

func (d *docker) Attach(ctx context.Context, target, user string) (Guest, error) {
	if err := notAnOption("a container", target); err != nil {
		return Guest{}, err
	}
	found, err := d.inspect(ctx, target)
	if isGone(err) || err == nil && !found.State.Running {
		err = fmt.Errorf("no container %q is running", target)
	}
	// Each attachment has its own folder, since several rows may reach one container.
	return Guest{Driver: Docker, ID: found.ID, User: user, Foreign: true, Dir: containerDir + "-" + box.NewID()}, err
}

func (d *docker) Stop(ctx context.Context, guest Guest) error {
	_, err := d.tool.run(ctx, "stop", guest.ID)
	return err
}

func (d *docker) Start(ctx context.Context, guest Guest) error {
	_, err := d.tool.run(ctx, "start", guest.ID)
	return err
}

func (d *docker) Status(ctx context.Context, guest Guest) (Status, error) {
	found, err := d.inspect(ctx, guest.ID)
	switch {
	case isGone(err):
		return Status{State: Absent}, nil
	case !found.State.Running:
		return Status{State: Stopped}, err
	}
	status := Status{State: Running}
	for _, name := range slices.Sorted(maps.Keys(found.NetworkSettings.Networks)) {
		status.Address = found.NetworkSettings.Networks[name].IPAddress
	}
	return status, nil
}

func (d *docker) Keep(ctx context.Context, guest Guest, term Term) error {
	_, err := d.tool.run(ctx, "rename", guest.ID, keptName(guest.ID, term))
	return err
}

func short(id string) string { return id[:min(len(id), 12)] }

func (d *docker) Remove(ctx context.Context, guest Guest) error {
	ctx, cancel := settled(ctx)
	defer cancel()
	if guest.Foreign {
		d.leave(ctx, guest)
		return nil
	}
	kind, remove := "container", []string{"rm", "--force", "--volumes", guest.ID}
	if guest.Network {
		kind, remove = "network", []string{"network", "rm", guest.ID}
	}
	err := d.remove(ctx, kind, guest.ID, remove)
	// Two runs that sweep at once: the engine refuses the second while the first's removal lasts.
	for err != nil && strings.Contains(err.Error(), "already in progress") && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
		err = d.remove(ctx, kind, guest.ID, remove)
	}
	if err != nil && !isGone(err) {
		return fmt.Errorf("the %s %s %w: %w; remove it with `%s %s`", kind, short(guest.ID), ErrLeft, err, d.tool, strings.Join(remove, " "))
	}
	return nil
}

func (d *docker) remove(ctx context.Context, kind, id string, args []string) error {
	found, err := first[inspected](d.tool.run(ctx, kind, "inspect", id))
	if err != nil {
		return err
	}
	if _, ours := found.label(); !ours {
		return errors.New("it lacks our label")
	}
	for member := range found.Containers {
		// The row's own box, or a container of the product's. Should this fail, so does the removal.
		_, _ = d.tool.run(ctx, "network", "disconnect", "--force", id, member)
	}
	_, err = d.tool.run(ctx, args...)
	return err
}

// leave takes our folder out of a container that is not ours. Most often the product has removed the container by now.
func (d *docker) leave(ctx context.Context, guest Guest) {
	binary, err := d.uploaded.get(guest.ID+guest.Dir, func() (*build, error) { return nil, errors.New("nothing was uploaded") })
	if err == nil {
		_, _ = d.tool.run(ctx, "exec", "--user", "0", guest.ID, path.Join(guest.Dir, binary.name), guestMode, leaveVerb)
	}
}

func (d *docker) Network(ctx context.Context) (Guest, error) {
	ctx, cancel := settled(ctx)
	defer cancel()
	name := "journey-" + box.NewID()
	_, err := d.tool.call(ctx, []string{"network", "create", "--label", labelKey + "=" + d.label().String(), name}, nil, d.trace())
	return Guest{Driver: Docker, ID: name, Network: true}, err
}

func (d *docker) Join(ctx context.Context, network, guest Guest, name string) error {
	_, err := d.tool.run(ctx, "network", "connect", "--alias", name, network.ID, guest.ID)
	return err
}

// list gives containers before networks, which is the order in which they can be removed.
func (d *docker) list(ctx context.Context) (all []listed, _ error) {
	for _, ls := range [][]string{{"container", "ls", "--all"}, {"network", "ls"}} {
		ids, err := d.tool.run(ctx, append(ls, "--quiet", "--filter", "label="+labelKey)...)
		if err != nil {
			return all, err
		}
		found, err := d.inspectAll(ctx, ls[0], strings.Fields(ids))
		if err != nil {
			return all, err
		}
		for _, one := range found {
			if owner, ours := one.label(); ours {
				guest := Guest{Driver: Docker, ID: one.ID, Network: ls[0] == "network"}
				all = append(all, listed{guest, owner, one.term()})
			}
		}
	}
	return all, nil
}

// inspectAll passes over what a live run has removed since it was listed.
func (d *docker) inspectAll(ctx context.Context, kind string, ids []string) (found []inspected, _ error) {
	if len(ids) == 0 {
		return nil, nil
	}
	text, err := d.tool.run(ctx, append([]string{kind, "inspect"}, ids...)...)
	if err != nil && !isGone(err) {
		return nil, err
	}
	if err := json.Unmarshal([]byte(text), &found); err != nil {
		return nil, fmt.Errorf("the container engine's answer is not understood: %w", err)
	}
	return found, nil
}
