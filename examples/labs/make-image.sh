#!/bin/sh
# Makes the example's image from this machine's busybox, so that no registry is needed.
set -eu
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
mkdir "$root/bin" "$root/tmp"
cp "$(command -v busybox)" "$root/bin/busybox"
for applet in $(busybox --list | grep -vx busybox); do
	ln -s busybox "$root/bin/$applet"
done
# With the C library, a journey that is not a static build runs there too.
for library in $(ldd /bin/sh | grep -o '/[^ ]*'); do
	cp --parents "$library" "$root"
done
tar -C "$root" -c . | docker import - "${1:-journey-labs}"
