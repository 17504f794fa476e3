# Every key of version 1. This file must stay readable.
version: 1
flags: -DUNUSED
pipelines: [none, "licm,dce"]
programs:
  - sources: squares.ll
  - name: right
    sources: [echo.ll]
    flags: [-DALSO_UNUSED]
    args: "'two words'"
    input: typed.txt
    expected: said.txt
    lenient: true
  - {name: wrong, sources: echo.ll, args: [other], input: typed.txt, expected: said.txt}
  - {name: varying, sources: echo.ll, args: [word], input: typed.txt, expected: said.txt, ignore: "word"}
  - {name: faulty, sources: echo.ll}
  - {name: missing, sources: absent.ll}
