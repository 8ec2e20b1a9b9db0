// Moves the pointer 10 to the right and 20 down, as a product would.
const {Gio, GLib} = imports.gi;

const NAME = 'org.gnome.Mutter.RemoteDesktop';
const call = (path, iface, method, args = null) =>
    Gio.DBus.session.call_sync(NAME, path, iface, method, args, null, 0, -1, null).deepUnpack();

const [session] = call('/org/gnome/Mutter/RemoteDesktop', NAME, 'CreateSession');
call(session, `${NAME}.Session`, 'Start');
call(session, `${NAME}.Session`, 'NotifyPointerMotionRelative', new GLib.Variant('(dd)', [10, 20]));
