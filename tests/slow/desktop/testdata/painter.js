// A window whose button copies a blue image, and says so with a GNotification.
imports.gi.versions.Gdk = imports.gi.versions.Gtk = '3.0';
const {Gdk, GdkPixbuf, Gio, Gtk} = imports.gi;

const app = new Gtk.Application({application_id: 'org.example.Painter'});
app.connect('activate', () => {
    const button = new Gtk.Button({label: 'Copy'});
    button.connect('clicked', () => {
        const image = GdkPixbuf.Pixbuf.new(GdkPixbuf.Colorspace.RGB, true, 8, 30, 20);
        image.fill(0x3366ccff);
        Gtk.Clipboard.get_default(Gdk.Display.get_default()).set_image(image);
        const notification = Gio.Notification.new('Copied');
        notification.set_priority(Gio.NotificationPriority.URGENT); // its banner stays
        app.send_notification('copied', notification);
    });
    new Gtk.ApplicationWindow({application: app, title: 'Painter', child: button}).show_all();
});
app.run([]);
