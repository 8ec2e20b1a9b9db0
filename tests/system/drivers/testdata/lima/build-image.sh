#!/bin/sh
# Builds a Debian machine for Lima into the folder $1: a disk, and a kernel that QEMU loads directly. It needs root.
set -eu
out=$(realpath -m "$1")
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase bookworm "$root"
# debootstrap cannot resolve the virtual packages that cloud-init needs.
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -y --no-install-recommends \
	systemd-sysv udev linux-image-cloud-amd64 cloud-init openssh-server sudo git busybox iproute2 tmux dbus # without dbus, nothing answers the power button

echo '/dev/vda / ext4 defaults 0 0' >"$root/etc/fstab"
# Under emulation every second counts: look only for Lima's disk of settings, and make one quick host key.
cat >"$root/etc/cloud/cloud.cfg.d/99-test.cfg" <<END
network: {config: disabled}
datasource_list: [NoCloud]
ssh_genkeytypes: [ed25519]
cloud_init_modules: [bootcmd, write-files, mounts, set_hostname, users-groups, ssh]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts-per-boot, scripts-user]
END
printf '[Match]\nType=ether\n[Network]\nDHCP=ipv4\n[DHCPv4]\nClientIdentifier=mac\n' >"$root/etc/systemd/network/10-dhcp.network"
systemctl --root "$root" enable systemd-networkd.service
systemctl --root "$root" mask systemd-networkd-wait-online.service apt-daily.timer apt-daily-upgrade.timer cloud-config.service
rm -f "$root"/var/cache/apt/archives/*.deb

mkdir -p "$out"
cp "$root"/boot/vmlinuz-* "$out/kernel"
cp "$root"/boot/initrd.img-* "$out/initrd"
mkfs.ext4 -q -F -d "$root" "$root.raw" 2G
qemu-img convert -O qcow2 "$root.raw" "$out/disk.qcow2"
rm "$root.raw"
chmod -R a+rX "$out"
