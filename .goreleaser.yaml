# `goreleaser release --snapshot --clean` builds everything into dist/. See docs/install.md.
version: 2
project_name: irlab

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish; do go run . completion $shell > completions/irlab.$shell; done'
    - go run -ldflags "-X irlab/internal/cli.version={{ .Version }}" . site site

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X irlab/internal/cli.version={{ .Version }}"]

archives:
  - id: program
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, docs, notebooks/README.md, notebooks/*.ipynb, notebooks/solutions, notebooks/assignments, completions]
  # The course as a static site. `irlab site --from` also takes its kernel from this.
  - id: site
    meta: true
    name_template: "{{ .ProjectName }}_{{ .Version }}_site"
    formats: [tar.gz]
    files:
      - {src: site, dst: irlab-site}

nfpms:
  - formats: [deb]
    maintainer: The irlab project <maintainers@irlab.invalid>
    section: devel
    description: |-
      A laboratory for LLVM IR
      Build functions, step passes, ask why, and run the code, in a terminal or in Jupyter.
    dependencies: [libc6]
    suggests: [clang, llvm, libgccjit-12-dev]
    contents:
      - {src: completions/irlab.bash, dst: /usr/share/bash-completion/completions/irlab}
      - {src: completions/irlab.zsh, dst: /usr/share/zsh/vendor-completions/_irlab}
      - {src: completions/irlab.fish, dst: /usr/share/fish/vendor_completions.d/irlab.fish}
      - {src: README.md, dst: /usr/share/doc/irlab/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/irlab/CHANGELOG.md}
      - {src: docs, dst: /usr/share/doc/irlab/docs, type: tree}
      - {src: notebooks/README.md, dst: /usr/share/doc/irlab/notebooks/README.md}
      - {src: notebooks/*.ipynb, dst: /usr/share/doc/irlab/notebooks/}
      - {src: notebooks/solutions, dst: /usr/share/doc/irlab/notebooks/solutions, type: tree}
      - {src: notebooks/assignments, dst: /usr/share/doc/irlab/notebooks/assignments, type: tree}

changelog:
  disable: true
