// Holds four modifiers, or with an argument the right button, down through mutter's remote desktop interface, until SIGTERM.
const {Gio, GLib} = imports.gi;

const NAME = 'org.gnome.Mutter.RemoteDesktop';
const call = (path, iface, method, args = null) =>
    Gio.DBus.session.call_sync(NAME, path, iface, method, args, null, 0, -1, null).deepUnpack();

const [session] = call('/org/gnome/Mutter/RemoteDesktop', NAME, 'CreateSession');
call(session, `${NAME}.Session`, 'Start');

function send(down) {
    if (ARGV.length > 0) {
        call(session, `${NAME}.Session`, 'NotifyPointerButton', new GLib.Variant('(ib)', [0x111, down]));
        return;
    }
    for (const keysym of [0xffe3, 0xffe9, 0xffeb, 0xffe1])
        call(session, `${NAME}.Session`, 'NotifyKeyboardKeysym', new GLib.Variant('(ub)', [keysym, down]));
}

const loop = new GLib.MainLoop(null, false);
GLib.unix_signal_add(GLib.PRIORITY_DEFAULT, 15, () => loop.quit());
send(true);
print('holding');
loop.run();
send(false);
