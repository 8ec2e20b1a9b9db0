#!/bin/sh
# Builds programs of this module into a folder: build.sh FOLDER ./sdk ./fixer
#
# The SDKs are slow to compile, so they are not optimized, and everything that needs them builds them this one way.
set -eu
out=$1
shift
quick='-N -l -dwarf=false'
CGO_ENABLED=0 exec go build -C "$(dirname "$0")" -gcflags="github.com/...=$quick" -gcflags="google.golang.org/...=$quick" \
  -ldflags='-s -w' -o "$out/" "$@"
