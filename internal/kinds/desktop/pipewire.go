package desktop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// This file receives one frame of a video stream over PipeWire's native protocol, which
// https://docs.pipewire.org/page_native_protocol.html describes. PipeWire's own tools cannot save a frame, and
// GStreamer drops the pointer's position from it.

// pipewireConfig is a server that links streams when asked to, and opens no device of the host.
const pipewireConfig = `context.properties = { core.daemon = true, core.name = pipewire-0, support.dbus = false }
context.spa-libs = { support.* = support/libspa-support }
context.modules = [
  { name = libpipewire-module-protocol-native }
  { name = libpipewire-module-access }
  { name = libpipewire-module-client-node }
  { name = libpipewire-module-link-factory }
]
`

// dialPipeWire connects to the box's PipeWire server. It starts one unless the journey or an earlier step has.
func (d *Desktop) dialPipeWire(ctx context.Context) (*pipewireConn, error) {
	address := &net.UnixAddr{Net: "unix", Name: filepath.Join(d.config.Runtime, "pipewire-0")}
	socket, err := net.DialUnix("unix", nil, address)
	if err == nil {
		return newPipeWireConn(ctx, socket), nil
	}
	if err := checkNeeds([]Need{{"pipewire", "pipewire-bin"}}, d.config.Env); err != nil {
		return nil, fmt.Errorf("the %s desktop shows its screen only through PipeWire: %w", Wayland, err)
	}
	config := filepath.Join(d.config.Dir, "pipewire.conf")
	if err := os.WriteFile(config, []byte(pipewireConfig), 0o600); err != nil {
		return nil, err
	}
	server, err := d.spawn([]string{"pipewire", "-c", config})
	if err != nil {
		return nil, err
	}
	d.closers = append(d.closers, func() error { return errors.Join(os.Remove(address.Name), os.Remove(address.Name+".lock")) })
	for !server.Ended() && sleep(ctx, pipewirePoll) == nil {
		if socket, err := net.DialUnix("unix", nil, address); err == nil {
			return newPipeWireConn(ctx, socket), nil
		}
	}
	server.End()
	d.daemons = d.daemons[:len(d.daemons)-1]
	return nil, fmt.Errorf("pipewire did not come up%s", server.logTail())
}

const pipewirePoll = 2 * time.Millisecond

// The objects of a connection. The first two always exist.
const (
	coreObject uint32 = iota
	clientObject
	nodeObject
	linkObject
)

// pipewireOp is a method or an event of an object.
type pipewireOp struct{ object, opcode uint32 }

var (
	methodHello            = pipewireOp{coreObject, 1}
	methodSync             = pipewireOp{coreObject, 2}
	methodPong             = pipewireOp{coreObject, 3}
	methodCreateObject     = pipewireOp{coreObject, 6}
	methodUpdateProperties = pipewireOp{clientObject, 2}
	methodUpdate           = pipewireOp{nodeObject, 2}
	methodPortUpdate       = pipewireOp{nodeObject, 3}
	methodSetActive        = pipewireOp{nodeObject, 4}

	eventDone       = pipewireOp{coreObject, 1}
	eventPing       = pipewireOp{coreObject, 2}
	eventError      = pipewireOp{coreObject, 3}
	eventRemoveID   = pipewireOp{coreObject, 4}
	eventBoundID    = pipewireOp{coreObject, 5}
	eventAddMem     = pipewireOp{coreObject, 6}
	eventUseBuffers = pipewireOp{nodeObject, 8}
	eventPortSetIO  = pipewireOp{nodeObject, 9}
)

// The kinds of metadata that we ask for with each frame.
const (
	metaCrop   = 2
	metaCursor = 5
)

// pipewireConn is a connection to PipeWire that receives one stream.
type pipewireConn struct {
	socket *net.UnixConn
	stop   func() bool
	err    error // of the first write that failed

	files   []*os.File // every descriptor that has arrived
	claimed int        // how many of them belong to messages that have been read
	memory  map[uint32]*os.File

	node    uint32 // the server's number for our node, or 0
	buffers []frameBuffer
	status  *io.SectionReader // says which buffer holds a frame
}

// frameBuffer is shared memory that the stream's source fills with a frame.
type frameBuffer struct {
	meta   map[uint32]*io.SectionReader
	chunk  *io.SectionReader // the offset, size and stride of what pixels holds
	pixels *io.SectionReader
}

func newPipeWireConn(ctx context.Context, socket *net.UnixConn) *pipewireConn {
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	return &pipewireConn{socket: socket, stop: stop, memory: map[uint32]*os.File{}}
}

func (c *pipewireConn) close() {
	c.stop()
	c.socket.Close()
	for _, file := range c.files {
		file.Close()
	}
}

// awaitFrame links the node source to a new one of ours, and returns the buffer that its first frame is in. The
// source may fill that buffer again for as long as it runs.
func (c *pipewireConn) awaitFrame(ctx context.Context, source uint32) (frameBuffer, error) {
	c.send(methodHello, podInt(3))
	c.send(methodUpdateProperties, podDict("application.name", "journey"))
	c.createNode()
	if err := c.await(ctx, func() bool { return c.node != 0 }); err != nil {
		return frameBuffer{}, err
	}
	ends := podDict("link.output.node", strconv.Itoa(int(source)), "link.input.node", strconv.Itoa(int(c.node)))
	c.send(methodCreateObject, podString("link-factory"), podString("PipeWire:Interface:Link"), podInt(3), ends, podInt(linkObject))
	var filled frameBuffer
	err := c.await(ctx, func() bool {
		const hasData = 2
		status := readSection(c.status)
		if index := int(word(status, 1)); word(status, 0) == hasData && index < len(c.buffers) {
			filled = c.buffers[index]
		}
		return filled.pixels != nil
	})
	return filled, err
}

// createNode creates a node with one input, which takes raw BGRx video of any size in files that we can read.
func (c *pipewireConn) createNode() {
	const (
		formatObject, buffersObject, metaObject         = 0x40003, 0x40004, 0x40005
		formatParam, buffersParam, metaParam            = 3, 5, 6
		mediaType, mediaSubtype, videoFormat, dataTypes = 1, 2, 0x20001, 6
		video, raw, bgrx, memFd                         = 2, 1, 8, 2
		input, port, setsParams, setsInfo               = 0, 0, 1, 2
	)
	zero := podInt(0)
	c.send(methodCreateObject, podString("client-node"), podString("PipeWire:Interface:ClientNode"), podInt(4),
		podDict("node.name", "journey"), podInt(nodeObject))
	// One input and no output. No flags, properties or parameters.
	c.send(methodUpdate, podInt(setsInfo), zero, podStruct(podInt(1), zero, podLong(0), podLong(0), zero, zero))
	c.send(methodPortUpdate, podInt(input), podInt(port), podInt(setsParams|setsInfo), podInt(4),
		podObject(formatObject, formatParam, map[uint32]pod{mediaType: podID(video), mediaSubtype: podID(raw), videoFormat: podID(bgrx)}),
		podObject(buffersObject, buffersParam, map[uint32]pod{dataTypes: podInt(1 << memFd)}),
		podObject(metaObject, metaParam, map[uint32]pod{1: podID(metaCrop)}),
		podObject(metaObject, metaParam, map[uint32]pod{1: podID(metaCursor)}),
		podStruct(podLong(0), podLong(0), zero, zero, zero, zero)) // No flags, rate, properties or list of parameters.
	c.send(methodSetActive, podTrue())
}

// await handles the server's events until done reports true.
func (c *pipewireConn) await(ctx context.Context, done func() bool) error {
	for {
		c.send(methodSync, podInt(coreObject), podInt(0))
		for event := (pipewireOp{}); event != eventDone; {
			var err error
			if event, err = c.handleEvent(); err != nil {
				return cmp.Or(ctx.Err(), err)
			}
		}
		if done() {
			return nil
		}
		if err := sleep(ctx, pipewirePoll); err != nil {
			return err
		}
	}
}

// send calls a method. The next handleEvent reports an error.
func (c *pipewireConn) send(method pipewireOp, args ...pod) {
	body := podStruct(args...)
	_, err := c.socket.Write(append(words(method.object, method.opcode<<24|uint32(len(body)), 0, 0), body...))
	c.err = cmp.Or(c.err, err)
}

// handleEvent reads one event, and acts on it if it is one that we need.
func (c *pipewireConn) handleEvent() (pipewireOp, error) {
	header, err := c.receive(16)
	if err != nil {
		return pipewireOp{}, err
	}
	event := pipewireOp{word(header, 0), word(header, 1) >> 24}
	body, err := c.receive(int(word(header, 1) & 0xffffff))
	files := c.files[min(c.claimed, len(c.files)):]
	c.claimed += int(word(header, 3))
	args := podFields((*podFields)(&body).next())
	switch event {
	case eventPing:
		c.send(methodPong, podInt(args.number()), podInt(args.number()))
	case eventError:
		args.skip(3)
		err = errors.New(strings.TrimRight(string(args.next()), "\x00"))
	case eventRemoveID:
		err = errCastEnded
	case eventBoundID:
		if args.number() == nodeObject {
			c.node = args.number()
		}
	case eventAddMem:
		id := args.number()
		args.skip(1) // its type
		if index := int(args.number()); index < len(files) {
			c.memory[id] = files[index]
		}
	case eventUseBuffers:
		args.skip(4) // the direction, port, mixer and flags
		c.buffers = nil
		for range args.number() {
			c.buffers = append(c.buffers, c.readBuffer(&args))
		}
	case eventPortSetIO:
		const buffersArea = 1
		args.skip(3) // the direction, port and mixer
		if args.number() == buffersArea {
			c.status = c.section(args.number(), args.number(), args.number())
		}
	}
	return event, err
}

// readBuffer reads the description of a buffer. Its metadata and its chunk lie one after another in one block.
func (c *pipewireConn) readBuffer(args *podFields) frameBuffer {
	buffer := frameBuffer{meta: map[uint32]*io.SectionReader{}}
	block, offset := args.number(), args.number()
	args.skip(1) // the block's size
	for range args.number() {
		kind, size := args.number(), args.number()
		buffer.meta[kind] = c.section(block, offset, size)
		offset += uint32(padded(int(size)))
	}
	buffer.chunk = c.section(block, offset, 16)
	args.skip(2) // the number of planes, which is 1 for BGRx, and the type of their memory
	plane := args.number()
	args.skip(1) // flags
	buffer.pixels = c.section(plane, args.number(), args.number())
	return buffer
}

func (c *pipewireConn) section(memory, offset, size uint32) *io.SectionReader {
	return io.NewSectionReader(c.memory[memory], int64(offset), int64(size))
}

// readSection returns what a part of the shared memory holds now, or nothing if the server has not shared it.
func readSection(section *io.SectionReader) []byte {
	if section == nil {
		return nil
	}
	data := make([]byte, section.Size())
	n, _ := section.ReadAt(data, 0)
	return data[:n]
}

// receive reads size bytes, and keeps the descriptors that come with them.
func (c *pipewireConn) receive(size int) ([]byte, error) {
	data, control := make([]byte, size), make([]byte, 1024)
	for rest := data; len(rest) > 0 && c.err == nil; {
		n, controlSize, _, _, err := c.socket.ReadMsgUnix(rest, control)
		if err != nil {
			return nil, err
		}
		rest = rest[n:]
		messages, _ := syscall.ParseSocketControlMessage(control[:controlSize]) // the kernel wrote them
		for _, message := range messages {
			fds, _ := syscall.ParseUnixRights(&message)
			for _, fd := range fds {
				c.files = append(c.files, os.NewFile(uintptr(fd), "pipewire"))
			}
		}
	}
	return data, c.err
}
