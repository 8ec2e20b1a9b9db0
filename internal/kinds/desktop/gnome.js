// A GNOME Shell extension that tells journey what Wayland tells no client: where the windows and the pointer
// are, and what the screen shows. gnome.go puts the imports that the shell's version needs around this file.
// The shell's own interfaces for this need its unsafe mode, which would also grant them to the product.

const {Clutter, Gio, GLib, Meta, Shell} = imports.gi;

const INTERFACE = `<node><interface name="journey.Shell">
  <method name="Prepare"><arg type="b" direction="out"/></method>
  <method name="Windows"><arg type="s" direction="out"/></method>
  <method name="Activate"><arg type="u" direction="in"/></method>
  <method name="Input"><arg type="i" direction="out"/><arg type="i" direction="out"/><arg type="u" direction="out"/></method>
  <method name="Move"><arg type="i" direction="in"/><arg type="i" direction="in"/></method>
  <method name="Button"><arg type="u" direction="in"/><arg type="b" direction="in"/></method>
  <method name="Click"><arg type="u" direction="in"/><arg type="u" direction="in"/></method>
  <method name="AwaitFrame"/>
  <method name="Picture"><arg type="(iiii)" direction="in"/><arg type="ay" direction="out"/></method>
  <signal name="Closed"><arg type="s"/><arg type="s"/><arg type="u"/></signal>
</interface></node>`;

/** @typedef {{x: number, y: number, width: number, height: number}} Rect */

/** @type {(r: Rect) => Rect} */
const plainRect = ({x, y, width, height}) => ({x, y, width, height});

/** @type {() => Meta.Window[]} Bottom first. A Wayland window has no size until it has content. */
const sizedWindows = () => global.get_window_actors()
    .filter(actor => !actor.is_destroyed())
    .map(actor => actor.meta_window)
    .filter(window => window.get_frame_rect().width > 0);

class JourneyExtension {
    /** @returns {void} */
    enable() {
        // Without this file the shell warns, some time after it has started, that it cannot lock the screen.
        GLib.file_set_contents(`${global.userdatadir}/lock-warning-shown`, '');
        this._object = Gio.DBusExportedObject.wrapJSObject(INTERFACE, this);
        this._object.export(Gio.DBus.session, '/journey/Shell');
        this._handler = Main.messageTray.connect('source-added', (_tray, source) =>
            source.connect('notification-added', (_source, notification) => this._watch(source, notification)));
        this._awaitingFrame = new Set();
        this._windowHandler = global.display.connect('window-created', (_display, window) => {
            const id = window.get_stable_sequence();
            if (window.get_compositor_private()?.connect('first-frame', () => this._awaitingFrame.delete(id)))
                this._awaitingFrame.add(id);
        });
    }

    /** @returns {void} */
    disable() {
        Main.messageTray.disconnect(this._handler);
        global.display.disconnect(this._windowHandler);
        this._object.unexport();
    }

    /**
     * @param {Meta.Window} window
     * @returns {boolean} whether the application has drawn it, and the shell's opening animation is over
     */
    _isDrawn(window) {
        const actor = window.get_compositor_private();
        return !this._awaitingFrame.has(window.get_stable_sequence()) && actor.visible && !actor.get_transition('opacity');
    }

    /**
     * Announces when a GNotification expires or is dismissed, for which its own interface has no signal.
     *
     * @param {{_appId?: string, _notifications?: Object<string, object>}} source
     * @param {{connect: Function}} notification
     */
    _watch(source, notification) {
        const EXPIRED = 1, DISMISSED = 2; // as in NotificationClosed
        const id = Object.keys(source._notifications ?? {}).find(key => source._notifications[key] === notification);
        if (!source._appId || !id)
            return;
        notification.connect('destroy', (_notification, reason) => {
            if (reason === EXPIRED || reason === DISMISSED)
                this._object.emit_signal('Closed', new GLib.Variant('(ssu)', [source._appId, id, reason]));
        });
    }

    /** @returns {Clutter.VirtualInputDevice} */
    get _pointer() {
        this._device ??= Clutter.get_default_backend().get_default_seat()
            .create_virtual_device(Clutter.InputDeviceType.POINTER_DEVICE);
        return this._device;
    }

    /**
     * Clears away what the shell shows after a login: the overview, which takes all input, and its own banners.
     *
     * @returns {boolean} whether the desktop is ready
     */
    Prepare() {
        if (Main.layoutManager._startingUp)
            return false;
        Main.messageTray.getSources().forEach(source => source.destroy());
        Main.overview.hide();
        return !Main.overview.visible;
    }

    /** @returns {string} a JSON list of shellWindow, as gnome.go declares it */
    Windows() {
        const {DROPDOWN_MENU, POPUP_MENU, TOOLTIP} = Meta.WindowType;
        return JSON.stringify(sizedWindows().map(window => ({
            id: window.get_stable_sequence(),
            title: window.get_title(),
            app: window.get_wm_class(),
            pid: window.get_pid(),
            focused: window.has_focus(),
            showing: !window.is_hidden(),
            maximized: window.maximized_horizontally && window.maximized_vertically,
            bounds: plainRect(window.get_frame_rect()),
            surface: plainRect(window.get_buffer_rect()),
            drawn: this._isDrawn(window),
            popup: [DROPDOWN_MENU, POPUP_MENU, TOOLTIP].includes(window.get_window_type()),
        })));
    }

    /** @param {number} id */
    Activate(id) {
        const window = sizedWindows().find(w => w.get_stable_sequence() === id);
        if (window)
            Main.activateWindow(window, global.display.get_current_time_roundtrip());
    }

    /** @returns {[number, number, number]} x, y, and the mask of the buttons and modifiers that are down */
    Input() {
        return global.get_pointer();
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    Move(x, y) {
        this._pointer.notify_absolute_motion(GLib.get_monotonic_time(), x, y);
    }

    /**
     * @param {number} button as X numbers it
     * @param {boolean} down
     */
    Button(button, down) {
        const {PRESSED, RELEASED} = Clutter.ButtonState;
        this._pointer.notify_button(GLib.get_monotonic_time(), button, down ? PRESSED : RELEASED);
    }

    /**
     * @param {number} button as X numbers it, so 4 to 7 turn the wheel
     * @param {number} count
     */
    Click(button, count) {
        const {UP, DOWN, LEFT, RIGHT} = Clutter.ScrollDirection;
        for (let i = 0; i < count; i++) {
            if (button >= 4) {
                const direction = [UP, DOWN, LEFT, RIGHT][button - 4];
                this._pointer.notify_discrete_scroll(GLib.get_monotonic_time(), direction, Clutter.ScrollSource.WHEEL);
            } else {
                this.Button(button, true);
                this.Button(button, false);
            }
        }
    }

    /**
     * Replies after the next frame, before which the shell passes on the input that it has queued.
     *
     * @param {[]} _args
     * @param {Gio.DBusMethodInvocation} invocation
     */
    AwaitFrameAsync(_args, invocation) {
        const handler = global.stage.connect('after-update', () => {
            global.stage.disconnect(handler);
            invocation.return_value(null);
        });
        global.stage.schedule_update();
    }

    /**
     * Replies with a part of the screen as a PNG.
     *
     * @param {[[number, number, number, number]]} args x, y, width and height
     * @param {Gio.DBusMethodInvocation} invocation
     */
    async PictureAsync([area], invocation) {
        try {
            const stream = Gio.MemoryOutputStream.new_resizable();
            await new Shell.Screenshot().screenshot_area(...area, stream);
            stream.close(null);
            const bytes = GLib.Variant.new_from_bytes(new GLib.VariantType('ay'), stream.steal_as_bytes(), true);
            invocation.return_value(GLib.Variant.new_tuple([bytes]));
        } catch (error) {
            invocation.return_dbus_error('journey.Shell.Failed', String(error));
        }
    }
}
