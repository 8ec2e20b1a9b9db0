package drivers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/box"
)

// keptName returns the name for a container that outlives its run.
// The term is stored in the name because a label cannot be added later.
func keptName(id string, term Term) string { return "journey-" + string(term) + "-" + shortID(id) }

// inspected is a container or a network, as the engine describes it.
type inspected struct {
	ID, Name, Image, Path string
	Labels                map[string]string // a network's
	Config                struct{ Labels map[string]string }
	State                 struct{ Running bool }
	Mounts                []struct{ Source, Destination string }
	NetworkSettings       struct {
		Networks map[string]struct{ IPAddress string }
		Ports    map[string][]struct{ HostIP, HostPort string } // by port and protocol, as in 80/tcp
	}
}

// label returns our label, and reports whether there is one. Only one of the two maps is ever set.
func (i inspected) label() (label, bool) {
	return parseLabel(i.Labels[labelKey] + i.Config.Labels[labelKey])
}

// mountedAt returns what a container mounts at a path, or "".
func (i inspected) mountedAt(path string) string {
	for _, mount := range i.Mounts {
		if mount.Destination == path {
			return mount.Source
		}
	}
	return ""
}

// term returns how long a container is kept. One that a person has renamed is kept for that person.
func (i inspected) term() Term {
	name := strings.TrimPrefix(i.Name, "/")
	switch {
	case name == keptName(i.ID, WithRun):
		return WithRun
	case name == keptName(i.ID, UntilDown) || !strings.HasPrefix(name, "journey-"):
		return UntilDown
	}
	return ""
}

func (d *docker) inspect(ctx context.Context, id string) (inspected, error) {
	return decodeInspect[inspected](d.tool.run(ctx, "container", "inspect", id))
}

func (d *docker) Attach(ctx context.Context, target, user string) (Guest, error) {
	if err := rejectFlagLike("a container", target); err != nil {
		return Guest{}, err
	}
	found, err := d.inspect(ctx, target)
	stopped := err == nil && !found.State.Running
	if stopped || isGone(err) {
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
	if err == nil {
		return nil
	}
	if container, inspectErr := d.inspect(ctx, guest.ID); inspectErr == nil && d.restoreMount(ctx, container) {
		_, err = d.tool.run(ctx, "start", guest.ID)
	}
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
	status.Published = map[string]string{}
	for name, bindings := range found.NetworkSettings.Ports {
		if port, isTCP := strings.CutSuffix(name, "/tcp"); isTCP && len(bindings) > 0 {
			status.Published[port] = net.JoinHostPort(cmp.Or(bindings[0].HostIP, "127.0.0.1"), bindings[0].HostPort)
		}
	}
	return status, nil
}

func (d *docker) Keep(ctx context.Context, guest Guest, term Term) error {
	_, err := d.tool.run(ctx, "rename", guest.ID, keptName(guest.ID, term))
	if err == nil && term == UntilDown && d.startedAttached(guest) {
		return d.Start(ctx, guest) // it has stopped with its first worker
	}
	return err
}

func shortID(id string) string { return id[:min(len(id), 12)] }

func (d *docker) Remove(ctx context.Context, guest Guest) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if guest.Foreign {
		d.removeUpload(ctx, guest)
		return nil
	}
	if unused := d.takeAttached(guest); unused != nil {
		_ = unused.Close() // however it ends, its container goes next
	}
	kind := "container"
	args := []string{"rm", "--force", "--volumes", guest.ID}
	if guest.Network {
		kind = "network"
		args = []string{"network", "rm", guest.ID}
	}
	err := d.removeIfOurs(ctx, kind, guest.ID, args)
	// If two runs sweep at once, the engine refuses the second until the first has finished.
	for err != nil && strings.Contains(err.Error(), "already in progress") && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
		err = d.removeIfOurs(ctx, kind, guest.ID, args)
	}
	if err != nil && !isGone(err) {
		return fmt.Errorf("the %s %s %w: %w; remove it with `%s %s`", kind, shortID(guest.ID), ErrNotRemoved, err, d.tool, strings.Join(args, " "))
	}
	return nil
}

// removeIfOurs runs the engine with args, if the container or network has our label.
func (d *docker) removeIfOurs(ctx context.Context, kind, id string, args []string) error {
	if _, made := d.made.Lookup(id); !made {
		found, err := decodeInspect[inspected](d.tool.run(ctx, kind, "inspect", id))
		if err != nil {
			return err
		}
		if _, ours := found.label(); !ours {
			return errors.New("it lacks our label")
		}
		if kind == "network" {
			d.disconnectAll(ctx, found.Name)
		}
	}
	_, err := d.tool.run(ctx, args...)
	return err
}

// disconnectAll takes the members off a network, such as the row's box or a container that the
// product started. If this fails, the removal of the network reports it.
func (d *docker) disconnectAll(ctx context.Context, network string) {
	// Before version 5, Podman does not list them in the network's description.
	members, _ := d.tool.run(ctx, "container", "ls", "--all", "--quiet", "--filter", "network="+network)
	for member := range strings.FieldsSeq(members) {
		_, _ = d.tool.run(ctx, "network", "disconnect", "--force", network, member)
	}
}

// removeUpload removes our folder from a Foreign container. It ignores a failure,
// since the product has usually removed the container by now.
func (d *docker) removeUpload(ctx context.Context, guest Guest) {
	if binary, found := d.uploaded.Lookup(uploadKey(guest)); found {
		_, _ = d.tool.run(ctx, "exec", "--user", "0", guest.ID, binaryPath(guest, binary), GuestMode, leaveVerb)
	}
}

func (d *docker) Network(ctx context.Context) (Guest, error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	name := "journey-" + box.NewID()
	_, err := d.tool.runWith(ctx, []string{"network", "create", "--label", labelKey + "=" + d.label().String(), name}, nil, d.trace())
	return Guest{Driver: Docker, ID: name, Network: true}, err
}

func (d *docker) Join(ctx context.Context, network, guest Guest, name string) error {
	// The engine would finish a call that was cut short, and the network's removal would not know of that member.
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	_, err := d.tool.run(ctx, "network", "connect", "--alias", name, network.ID, guest.ID)
	return err
}

// list returns containers before networks, which is the order in which they can be removed.
func (d *docker) list(ctx context.Context) (all []labelledGuest, _ error) {
	for _, listArgs := range [][]string{{"container", "ls", "--all"}, {"network", "ls"}} {
		kind := listArgs[0]
		ids, err := d.tool.run(ctx, append(listArgs, "--quiet", "--filter", "label="+labelKey)...)
		if err != nil {
			return all, err
		}
		found, err := d.inspectAll(ctx, kind, strings.Fields(ids))
		if err != nil {
			return all, err
		}
		for _, one := range found {
			if owner, ours := one.label(); ours {
				guest := Guest{Driver: Docker, ID: one.ID, Network: kind == "network"}
				all = append(all, labelledGuest{Guest: guest, label: owner, term: one.term()})
			}
		}
	}
	return all, nil
}

// inspectAll describes containers or networks. It skips those that another run has removed since they were listed.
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
