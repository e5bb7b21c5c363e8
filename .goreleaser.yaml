version: 2
project_name: cairn
before:
  hooks:
    - sh -c 'mkdir -p .completions && for shell in bash zsh fish; do go run . completion $shell > .completions/cairn.$shell; done'
builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/cairn/cairn/ui/cli.version={{.Version}}"]
archives:
  - formats: [tar.gz]
    files:
      - README.md
      - docs/*
      - src: .completions/*
        dst: completions
        strip_parent: true
