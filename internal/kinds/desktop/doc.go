// Package desktop runs a private Linux desktop, acts on its applications, and
// reads their state from outside them.
//
// A desktop is a display server, a window manager, a session bus and an
// accessibility bus that share nothing with the user's own. Start creates one,
// and a program joins it by running with the variables of Desktop.Env.
//
// A Target selects an element, which is found and read through AT-SPI, the
// accessibility protocol. Activate and Insert act through AT-SPI too. Press,
// TypeKeys, Click and Drag send real input: through XTEST on X11, and through
// mutter's remote desktop interface on Wayland.
//
// Wayland shows no client the screen. Under GNOME Shell an extension of ours,
// gnome.js, gives us the windows, the pixels and the pointer. Bare mutter casts its
// pixels and its pointer through PipeWire, which starts when a step first needs it.
//
// Methods that take a Target wait for it until their context ends. An error of
// type *AppError is caused by an application. Any other is a failure of the desktop.
package desktop
