// A window whose button copies a blue image, and says so with a GNotification. Its menu changes its title.
imports.gi.versions.Gdk = imports.gi.versions.Gtk = '3.0';
const {Gdk, GdkPixbuf, Gio, Gtk} = imports.gi;

function submenu(label, item) {
    const menu = new Gtk.Menu();
    menu.append(item);
    return new Gtk.MenuItem({label, submenu: menu});
}

const app = new Gtk.Application({application_id: 'org.example.Painter'});
app.connect('activate', () => {
    if (app.get_windows().length > 0) // a click on the notification activates it again
        return;
    const button = new Gtk.Button({label: 'Copy'});
    button.connect('clicked', () => {
        const image = GdkPixbuf.Pixbuf.new(GdkPixbuf.Colorspace.RGB, true, 8, 30, 20);
        image.fill(0x3366ccff);
        Gtk.Clipboard.get_default(Gdk.Display.get_default()).set_image(image);
        const notification = Gio.Notification.new('Copied');
        notification.set_priority(Gio.NotificationPriority.URGENT); // its banner stays
        app.send_notification('copied', notification);
    });
    const box = new Gtk.Box({orientation: Gtk.Orientation.VERTICAL});
    const window = new Gtk.ApplicationWindow({application: app, title: 'Painter', child: box});
    const green = new Gtk.MenuItem({label: 'Green'});
    green.connect('activate', () => window.set_title('Green'));
    const bar = new Gtk.MenuBar();
    bar.append(submenu('Colour', submenu('More', green)));
    box.add(bar);
    box.add(button);
    window.show_all();
});
app.run([]);
