version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, nolintlint]
  settings:
    errcheck:
      # Text for people goes through writers that remember their first error.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt]
