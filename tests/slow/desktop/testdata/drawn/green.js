// A green window over the middle of the screen, which takes a second over its first frame.
imports.gi.versions.Gtk = '3.0';
const {GLib, Gtk} = imports.gi;

Gtk.init(null);
const style = new Gtk.CssProvider();
style.load_from_data('* { background: #00ff00; }');
const window = new Gtk.Window({title: 'Green', default_width: 700, default_height: 500});
window.get_style_context().add_provider(style, Gtk.STYLE_PROVIDER_PRIORITY_USER);
const handler = window.connect('draw', () => {
    window.disconnect(handler);
    GLib.usleep(1e6);
    return false;
});
window.show_all();
Gtk.main();
