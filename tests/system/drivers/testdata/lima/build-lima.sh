#!/bin/sh
# Builds Lima from its Go module into the folder $1, laid out as an installation.
set -eu
version=v2.3.0
out=$(realpath -m "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
go mod download "github.com/lima-vm/lima/v2@$version"
cp -R --no-preserve=mode "$(go env GOMODCACHE)/github.com/lima-vm/lima/v2@$version/." .

# Not every module proxy serves gvisor-tap-vsock v0.9.0. The release before it needs an older gvisor,
# and differs in one argument of the UDP forwarder, which no test uses.
go mod edit -require github.com/containers/gvisor-tap-vsock@v0.8.9 -require gvisor.dev/gvisor@v0.0.0-20240916094835-a174eb65023f
sed -i '/NewUDPProxy/s/func(net.Addr)/func()/' pkg/portfwd/client.go

build() {
	CGO_ENABLED=0 go build -mod=mod -trimpath -buildvcs=false \
		-ldflags "-s -w -X github.com/lima-vm/lima/v2/pkg/version.Version=$version" -o "$out/$1" "$2"
}
build bin/limactl ./cmd/limactl
build share/lima/lima-guestagent.Linux-x86_64 ./cmd/lima-guestagent
cp -R templates "$out/share/lima/"
