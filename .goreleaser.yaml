# The release: archives, .deb and .rpm packages, and checksums. CONTRIBUTING.md says how to make one.
version: 2
project_name: journey

before:
  hooks:
    - scripts/release-files

builds:
  - id: journey
    <<: &static
      main: ./cmd/journey
      env: [CGO_ENABLED=0]
      flags: [-trimpath, -buildvcs=false]
      ldflags: ["-s -w -X main.release=v{{ .Version }}"]
      goarch: [amd64, arm64]
      mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin]
  # Containers and VMs run Linux, on either architecture. The same program serves as their worker.
  - id: workers
    <<: *static
    goos: [linux]
    binary: journey-linux-{{ .Arch }}
    no_unique_dist_dir: true

archives:
  - ids: [journey]
    name_template: journey-v{{ .Version }}-{{ .Os }}-{{ .Arch }}
    wrap_in_directory: true
    files:
      - { src: dist/journey-linux-*, strip_parent: true }
      - { src: build/completions/*, dst: completions }
      - { src: build/man/*, dst: man }
      - docs/**/*
      - CHANGELOG.md
      - LICENSE
      - README.md

nfpms:
  - ids: [journey]
    formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    description: End-to-end tests for CLIs, coding agents, daemons and desktop tools
    homepage: https://github.com/journey/journey
    maintainer: The journey authors
    license: MIT
    section: devel
    contents:
      - src: dist/journey-linux-{{ if eq .Arch "amd64" }}arm64{{ else }}amd64{{ end }}
        dst: /usr/lib/journey/
        file_info: { mode: 0755 }
      - { src: build/man/*, dst: /usr/share/man/man1/ }
      - { src: build/completions/journey.bash, dst: /usr/share/bash-completion/completions/journey }
      - { src: build/completions/journey.fish, dst: /usr/share/fish/vendor_completions.d/journey.fish }
      - { src: build/completions/_journey, dst: /usr/share/zsh/vendor-completions/_journey, packager: deb }
      - { src: build/completions/_journey, dst: /usr/share/zsh/site-functions/_journey, packager: rpm }
      - { src: docs, dst: /usr/share/doc/journey/docs, type: tree }
      - { src: "{README,CHANGELOG}.md", dst: /usr/share/doc/journey/ }
      - { src: LICENSE, dst: /usr/share/doc/journey/copyright }

checksum:
  name_template: SHA256SUMS

changelog:
  disable: true # CHANGELOG.md is written by hand.
